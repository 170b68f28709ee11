"""Try a call on text that is not approved yet. A trial counts nothing."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.queue import NO_CALL, Evidence, Trial, read_evidence, resolve, save_evidence
from memtend.gate.replay import Replayer
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import Request, origin_of, request_in
from memtend.hosts.skills.skill_file import credential_route, is_runnable
from memtend.skills.incidents import read_health
from memtend.skills.library import Library
from memtend.skills.running.failure import Failure
from memtend.skills.running.runner import Call, Runner, UnaskedError
from memtend.store.draft import Draft
from memtend.store.pending import read_record
from memtend.text.secrets.find import redact

_OUTPUT_CHARS = 2000


class Attempt(NamedTuple):
    """A call that was made, or in `untried` the reason why it was not."""

    call: Call | None
    untried: str | None = None

    @property
    def failure(self) -> Failure | None:
        return self.call.failure if self.call else None

    def evidence(self, mends: Failure | None, secrets: Collection[str]) -> Evidence:
        trial = None
        if self.call:
            output = self.failure.message if self.failure else self.call.output
            shown = redact(output[: 2 * _OUTPUT_CHARS], secrets)[:_OUTPUT_CHARS]
            trial = Trial(self.failure is None, shown, clock.now())
        return Evidence(mends.message if mends else None, trial, self.untried)


class Tried(Record, frozen=True):
    passed: bool
    output: str
    warnings: tuple[str, ...]


def try_unasked(library: Library, entry: Entry, text: str, arguments: Mapping[str, Any]) -> Attempt:
    """Try the call, if it is a GET to the approved host with no credential that is new to it."""
    if not is_runnable(text):
        return Attempt(None, NO_CALL)
    new, approved = request_in(text), _approved_request(library, entry)
    if new and not _is_same_host(new, approved):
        return Attempt(None, f"it calls {origin_of(new.url)}, which is not its approved host")
    if new and not _sends_only_approved(new, approved):
        return Attempt(None, "it sends a credential that is not approved")
    try:
        return Attempt(Runner(library, is_unasked=True).run_text(entry, text, arguments))
    except UnaskedError as error:
        return Attempt(None, f"{error}, which may change something")
    except MemtendError as error:
        return Attempt(None, f"the failed call does not fit it: {error.message}")


def try_write(
    host: Host, wanted: str, arguments: Mapping[str, Any], *, send_credentials: bool = False
) -> Tried:
    """Try a waiting write for its reviewer, with the failed call or with these arguments."""
    [record_id, *_] = resolve(host, "skills", [wanted])
    preview = Replayer(Draft(host)).preview(read_record(host, "skills", record_id))
    effect, library = preview.required(), Library(host)
    text = effect.skill_file and effect.skill_file.after
    if not text or not is_runnable(text):
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{record_id} changes no template or composed skill, so there is no call to try.",
            f"Read it with: memtend skills diff {record_id}",
        )
    entry = library.lookup(effect.target) or library.describe(effect.target, text)
    incident = read_health(host, entry.name).incident
    new, approved = request_in(text), _approved_request(library, entry)
    is_withheld = bool(new and not send_credentials and not _sends_only_approved(new, approved))
    given = {**(incident.arguments if incident else {}), **arguments}
    call = Runner(library, withholds_credentials=is_withheld).run_text(entry, text, given)
    evidence = Attempt(call).evidence(incident.failure if incident else None, library.secrets)
    earlier = read_evidence(host, {record_id: preview.digest}).get(record_id, evidence)
    save_evidence(host, record_id, Evidence(earlier.error, evidence.trial, None, preview.digest))
    warning = (
        f"{credential_route(text)} That is not approved, so this trial went without. "
        "To send it, add --send-credentials."
    )
    output = call.failure.message if call.failure else call.output
    warnings = (*call.warnings, warning) if is_withheld else tuple(call.warnings)
    return Tried(call.failure is None, output, warnings)


def _approved_request(library: Library, entry: Entry) -> Request | None:
    try:
        return request_in(library.approvals.text(entry)) if entry.digest else None
    except MemtendError:
        return None


def _is_same_host(new: Request, approved: Request | None) -> bool:
    return approved is not None and origin_of(new.url) == origin_of(approved.url)


def _sends_only_approved(new: Request, approved: Request | None) -> bool:
    known = approved.credentials if approved and _is_same_host(new, approved) else ()
    return set(new.credentials) <= set(known)
