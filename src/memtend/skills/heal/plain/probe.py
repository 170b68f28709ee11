"""Ask a plain skill's server with a plain GET, where that is safe. No command is ever run."""

import re
from typing import NamedTuple

from memtend.core import clock, limits
from memtend.gate.queue import Trial
from memtend.hosts.skills.recipe import Request, origin_of
from memtend.skills.heal.plain.case import PlainCase
from memtend.skills.heal.plain.spelling import Spelling
from memtend.skills.incidents import Place
from memtend.skills.running import network, reply
from memtend.skills.running.failure import Failure, RunError
from memtend.skills.running.request import Outgoing, Scrubber
from memtend.store.baseline import has_baseline, read_baseline
from memtend.text.secrets.find import PLACEHOLDER, find_secrets, redact
from memtend.text.secrets.variables import is_secret_name

_OTHER_METHOD = re.compile(
    r"\b(?:POST|PUT|PATCH|DELETE)\b|(?i:\.(?:post|put|patch|delete)\b|\bmethod\W{1,4}(?!get)\w"
    r"|(?:\s-[a-z]*(?-i:X)|--request)[ =]*[\"']?(?!get)[\w$])"
)
_BODY = re.compile(
    r"\s-[A-Za-z]*[dFT]|--(?:data|json|form|upload|post|body)|\b(?:data|json|body) ?[=:]"
    r"|\b(?:https?|xh) \S.{0,300}\s[\w-]+:?=(?!=)"
)
_AS_QUERY = re.compile(r"\s-[A-Za-z]*G|--get\b")
_EXTRAS = re.compile(
    r"\s-[A-Za-z]*[HubGAnK]|(?i:header|cookie|auth|--user|--get|--netrc|\bparams\b|token|bearer)"
)
_KEY_FIELD = re.compile(r"(?i)key|token|secret|auth|passw|sig|appid|session|credential|^(?:ak|sk)$")
_FETCHER = re.compile(r"\b(?:curl|wget)\b")


class Probe(NamedTuple):
    """How a GET went: well, with a `failure`, or not at all for the reason in `untried`."""

    trial: Trial | None = None
    failure: Failure | None = None
    untried: str | None = None
    is_exact: bool = False
    """The skill would have sent nothing more."""


def probe(case: PlainCase, spelling: Spelling) -> Probe:
    """Fetch an address of the skill, old or new, with none of the skill's headers."""
    address = spelling.address()
    if why := _why_not(case, spelling):
        return Probe(untried=why)
    if address is None:
        return Probe(untried="a value in its address is not known")
    library, scrub = case.library, Scrubber()
    allowed = library.config.texts("skills.allowed_hosts")
    try:
        answer = network.send(Outgoing("GET", address), allowed, limits.REQUEST_SECONDS, stay=True)
    except RunError as error:
        return Probe(untried=redact(error.failure.message, library.secrets))
    is_exact = spelling.is_whole and not any(map(_EXTRAS.search, _calls(case)))
    said = f"GET {address} gave HTTP {answer.status}"
    try:
        data = reply.accept(answer, Request(address), (), {}, scrub, library.secrets)
    except RunError as error:
        return Probe(failure=error.failure, is_exact=is_exact)
    is_error = isinstance(data, dict) and any(map(data.get, ("error", "errors", "errcode")))
    if answer.moved_to or is_error or _is_as_before(case, answer.text):
        said = f"{address} has moved for good" if answer.moved_to else f"{said}, with an error"
        failure = reply.describe(answer, data, scrub, library.secrets, "reported", said)
        return Probe(failure=failure, is_exact=is_exact)
    return Probe(Trial(True, redact(said, library.secrets), clock.now()), is_exact=is_exact)


def _is_as_before(case: PlainCase, text: str) -> bool:
    return bool(text.strip()) and text.strip() == case.incident.failure.body


def _why_not(case: PlainCase, spelling: Spelling) -> str | None:
    calls, address = _calls(case), spelling.address() or ""
    if any(_OTHER_METHOD.search(c) or (_BODY.search(c) and not _AS_QUERY.search(c)) for c in calls):
        return "its call may change something"
    spellings = (spelling, *(found.spelling for found in case.addresses))
    texts = f"{address} {spelling.written} {case.incident.failure.url}"
    if (
        any(map(_has_a_key, spellings))
        or PLACEHOLDER in texts
        or find_secrets(texts, case.library.secrets)
    ):
        return "its address holds a credential"
    origin = origin_of(spelling.request.url)
    if origin is None or origin not in (origin_of(a.spelling.request.url) for a in case.addresses):
        return f"it calls {origin or 'a host'}, which is not its approved host"
    if not _is_accepted(case):
        return "it was changed outside memtend, so its host is not approved"
    return None


def _has_a_key(spelling: Spelling) -> bool:
    names = (*spelling.request.query, *spelling.arguments)
    return any(_KEY_FIELD.search(name) or is_secret_name(name) for name in names)


def _is_accepted(case: PlainCase) -> bool:
    """Tell whether the owner has accepted the files that name the host, as they are now."""
    host, entry = case.library.host, case.entry
    if case.library.approvals.accepted(entry) != entry.digest:
        return False
    accepted = read_baseline(host).skills if has_baseline(host) else {}
    if host.name_of(entry.path) not in accepted:
        return True  # nothing there is watched
    files = case.incident.files.items()
    return all(accepted.get(host.name_of(entry.path.parent / file)) == key for file, key in files)


def _calls(case: PlainCase) -> list[str]:
    """Give the texts that say how the address is called: the agent's, and the skill's."""
    places = (p for found in case.addresses for p in found.places if p.holds != "base")
    return [case.incident.command, *(_call_at(case, place) for place in places)]


def _call_at(case: PlainCase, place: Place) -> str:
    """Give the command at a place. If it is none, the method may be said anywhere in the file."""
    statement = "\n".join(map(case.text, case.statement(place)))
    return statement if _FETCHER.search(statement) else "\n".join(case.files[place.file])
