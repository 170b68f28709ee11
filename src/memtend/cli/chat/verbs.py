"""Every verb of /memtend, and the views that their replies open."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from memtend.cli.chat import advice, deciding, history, items, memory, skills, trims
from memtend.cli.chat.lines import unclear
from memtend.cli.chat.naming import Waiting, words_in
from memtend.cli.chat.pages import Listing
from memtend.cli.chat.place import Chat, Reply
from memtend.cli.chat.plain import restored
from memtend.client import Client

_Verb = Callable[[Chat, str], Reply]

HELP = (
    "/memtend, and then:",
    "list: what waits; next: more",
    "advice: a plan; follow: do it",
    "approve, park or reject 3 5-7",
    "reject 3 WHY, reject warned KIND",
    "diff 3: in full, with its group",
    "replace 3: in its rival's place",
    "trim, trim rules, proposal",
    "apply, keep or remove MEMORY §2",
    "rewrite MEMORY §2 as TEXT",
    "reject all: close the proposal",
    "memory; pin, unpin or park USER §1",
    "drift; accept or revert NAME",
    "recall WORDS, log, undo",
    "status, audit, skills",
)
_TRIM_VERBS = ("apply", "keep", "remove", "rewrite")
_STARTS_AN_ID = re.compile(r"[0-9a-f]{4}", re.IGNORECASE)
_NAMES_ENTRIES = re.compile(r"§|\b[0-9]{1,3}\b|\ball\b")


def _alone(answer: Reply | Callable[[Chat], Reply]) -> _Verb:
    """Make a verb that takes no words."""

    def verb(chat: Chat, words: str) -> Reply:
        if words:
            raise unclear("That command takes no further words.")
        return answer if isinstance(answer, Reply) else answer(chat)

    return verb


def _to_the_trim(verb: str) -> _Verb:
    return lambda chat, words: trims.answer(chat, f"{verb} {words}")


def _to_either(verb: str, decide: _Verb) -> _Verb:
    """Make a verb that answers either a trim's entries or items of the list."""

    def either(chat: Chat, words: str) -> Reply:
        if not words:
            raise unclear(f"Say what to {verb}.", "See: /memtend list")
        words = _without_family(chat, words)
        if _names_entries(chat, verb, words):
            return trims.answer(chat, f"{verb} {words}")
        return decide(chat, chat.client.redactor().text(words))

    return either


def _diff(chat: Chat, words: str) -> Reply:
    return items.diff(chat, _without_family(chat, words))


def _park(chat: Chat, words: str) -> Reply:
    words = _without_family(chat, words)
    if _starts_with_entry(chat, words):
        return memory.park(chat, words)
    return deciding.approve(chat, words, park=True)


def _starts_with_entry(chat: Chat, words: str) -> bool:
    return words.lower().startswith((*map(str.lower, chat.client.host.documents), "§"))


def _without_family(chat: Chat, words: str) -> str:
    """Read "memory 3f2a…" as the id alone, unless MEMORY is an outside change that waits."""
    first, following = _first_word(words)
    is_family = first.lower() in ("memory", "skills") and _STARTS_AN_ID.match(following)
    return following if is_family and not Waiting(chat).is_whole_id(first) else words


def _names_entries(chat: Chat, verb: str, words: str) -> bool:
    """MEMORY alone is an outside change, and MEMORY 2 an entry. A listed number is an item."""
    waiting = Waiting(chat)
    first, following = _first_word(" ".join(words_in(words)))
    if first.startswith("#"):
        return not (waiting.is_listed(first) or waiting.could_name(first))
    if first.isdecimal() and not waiting.is_whole_id(first):
        return _is_about_the_trim(chat, waiting, verb, first)
    if not (_starts_with_entry(chat, words) or first.lower() == "all"):
        return False
    return not waiting.is_whole_id(first) or bool(_NAMES_ENTRIES.search(following))


def _is_about_the_trim(chat: Chat, waiting: Waiting, verb: str, number: str) -> bool:
    """Read a bare number by what was opened last. It is never guessed between the two."""
    proposal = chat.client.trims.waiting()[0] if chat.place.last_opened == "proposal" else None
    entries = proposal.entries if proposal else ()
    names = [item.name for item in entries if str(item.index) == number]
    if names and waiting.is_listed(number):
        choices = " or ".join(f"/memtend {verb} {name}" for name in (f"#{number}", *names))
        raise unclear(f"{number} could be an item of the list or an entry of the trim.", choices)
    return bool(names)


_LIST = _alone(Reply(view="list"))
VERBS: dict[str, _Verb] = {
    "": _alone(Reply(HELP)),
    "help": lambda chat, words: Reply(skills.HELP if words.lower() == "skills" else HELP),
    "list": _LIST,
    "pending": _LIST,
    "review": _LIST,
    "diff": _diff,
    "approve": _to_either("approve", deciding.approve),
    "reject": _to_either("reject", deciding.reject),
    "reject warned": deciding.reject_warned,
    "park": _park,
    "replace": deciding.replace,
    "advice": advice.advice,
    "follow": advice.follow,
    "drift": _alone(items.drift),
    "accept": partial(deciding.settle_drift, accept=True),
    "revert": partial(deciding.settle_drift, accept=False),
    "trim": _alone(lambda chat: trims.propose(chat.client, with_model=False)),
    "trim rules": _alone(lambda chat: trims.propose(chat.client, with_model=False)),
    "proposal": _alone(Reply(view="proposal")),
    **{verb: _to_the_trim(verb) for verb in _TRIM_VERBS},
    "memory": _alone(Reply(view="memory")),
    "pin": partial(memory.pin, is_pinned=True),
    "unpin": partial(memory.pin, is_pinned=False),
    "status": _alone(memory.status),
    "audit": _alone(Reply(view="audit")),
    "log": history.log,
    "recall": history.recall,
    "undo": history.undo,
    "undo all": partial(history.undo, whole=True),
    "skills": _alone(Reply(skills.HELP)),
    "skills list": _alone(Reply(view="skills")),
    "skills check": skills.check,
    "skills uses": skills.uses,
    "skills pin": partial(skills.pin, is_pinned=True),
    "skills unpin": partial(skills.pin, is_pinned=False),
    "skills restore": skills.restore,
}
SLOW_VERBS: dict[str, Callable[[Client, str], Reply]] = {
    "trim": lambda client, _: trims.propose(client, with_model=True),
    "advice model": advice.consult,
    "skills tidy": skills.tidy,
    "skills merge": skills.merge,
    "skills heal": skills.heal,
}
"""These may wait for a model, so they work without the sender's place."""

VIEWS: dict[str, Callable[[Chat, Sequence[str]], Listing]] = {
    "list": items.list_view,
    "diff": items.diff_view,
    "brief": items.brief_view,
    "advice": advice.advice_view,
    "proposal": trims.proposal_view,
    "entries": trims.entries_view,
    "memory": memory.memory_view,
    "pins": memory.pins_view,
    "audit": memory.audit_view,
    "log": history.log_view,
    "events": history.events_view,
    "recall": history.recall_view,
    "skills": skills.skills_view,
    "findings": skills.findings_view,
}
MAIN_VIEWS = ("list", "advice", "proposal")


def split(words: str) -> tuple[str, str]:
    """Split words into the longest verb that starts them, and the rest."""
    first, rest = _first_word(restored(words))
    second, remainder = _first_word(rest)
    pair = f"{first} {second}".lower()
    return (pair, remainder) if pair in VERBS or pair in SLOW_VERBS else (first.lower(), rest)


def words_for(client: Client, verb: str, rest: str) -> str:
    """Redact a verb's words before they are cut into names, which a reply may repeat.

    An answer to a trim stays as typed, so that a rewrite with a credential is refused.
    """
    return rest if verb in (*_TRIM_VERBS, "approve", "reject") else client.redactor().text(rest)


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest).strip()
