"""The slash command: from the words that a person sent to the command that they mean."""

import re

from memtend.core.errors import MemtendError
from memtend.hosts.hermes.pending import SUBSYSTEMS, record_ids
from memtend.hosts.host import Host

HELP = """\
/memtend list                  all that waits for you
/memtend diff ID               exactly what a write would do
/memtend approve ID…           apply it
/memtend reject ID [why]       drop it
/memtend trim                  make a new trim proposal
/memtend trim rules            the same, with no model
/memtend proposal              read the latest one
/memtend apply MEMORY §2       answer it; also keep, remove, rewrite … as …
/memtend reject all            close the proposal; staged writes still wait
/memtend drift                 outside changes; then accept NAME or revert NAME
/memtend recall WORDS          find what has left memory
/memtend undo [EVENT]          reverse a change
/memtend status"""

_PLAIN = {
    "list": ["review", "--list"],
    "pending": ["review", "--list"],
    "review": ["review", "--list"],
    "status": ["status"],
    "trim": ["trim", "--force"],
    "proposal": ["trim", "show"],
    "drift": ["drift"],
}
_WITH_WORDS = {
    "recall": ["recall"],
    "undo": ["undo"],
    "accept": ["drift", "accept"],
    "revert": ["drift", "revert"],
}
_ANSWERS = ("apply", "keep", "remove", "rewrite")
_DECISIONS = ("diff", "approve", "reject")
_ID = re.compile(r"[0-9a-f]{4}", re.IGNORECASE)
_ENTRY_WORDS = ("memory", "user", "all", "§", "#")


def command_for(host: Host, words: str) -> list[str]:
    """Empty for help. The person's words come after `--`, so that none can be a flag."""
    verb, rest = _first_word(words)
    verb = verb.lower()
    if verb in ("", "help"):
        return []
    if verb in _PLAIN and not rest:
        return _PLAIN[verb]
    if (verb, rest.lower()) == ("trim", "rules"):
        return _PLAIN[verb]
    if verb in _WITH_WORDS:
        return [*_WITH_WORDS[verb], "--", *rest.split()]
    queue, following = _first_word(rest)
    if verb in _DECISIONS and queue.lower() in SUBSYSTEMS and _ID.match(following):
        return _decision(host, verb, following)
    if verb in _ANSWERS or (verb in _DECISIONS[1:] and rest.lower().startswith(_ENTRY_WORDS)):
        return ["trim", "apply", "--", words.strip()]
    if verb in _DECISIONS and rest:
        return _decision(host, verb, rest)
    raise MemtendError("ERR_INVALID_FLAG", "That is not one of the commands.", "See: /memtend help")


def _decision(host: Host, verb: str, rest: str) -> list[str]:
    """A rejection's reason is all that follows its ids."""
    ids: list[str] = []
    queues: set[str] = set()
    while rest:
        word, remainder = _first_word(rest)
        named = [name for name in word.lower().split(",") if name]
        found = [_queues_with(host, name) for name in named]
        # In a reason, "a" or "bad" must not be taken for the start of a second id.
        is_id = named and all(found) and (verb != "reject" or not ids or _are_whole(host, named))
        if not is_id:
            if verb == "reject" and ids:
                break
            raise MemtendError(
                "ERR_NOT_FOUND", f"No write waits under {word[:40]!r}.", "See: /memtend list"
            )
        ids, rest = ids + named, remainder
        queues.update(*found)
    if len(queues) > 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "That names both memory and skill writes.",
            "Give whole ids, of one kind at a time.",
        )
    return [*queues, verb, *([f"--reason={rest}"] if rest else []), "--", *ids]


def _queues_with(host: Host, start: str) -> set[str]:
    return {s for s in SUBSYSTEMS if any(i.lower().startswith(start) for i in record_ids(host, s))}


def _are_whole(host: Host, names: list[str]) -> bool:
    return set(names) <= {i.lower() for s in SUBSYSTEMS for i in record_ids(host, s)}


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest).strip()
