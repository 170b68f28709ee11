"""Which entry a memory operation means, and the pin that holds a staged one to it."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.writes import Operation
from memtend.judge.finding import excerpt
from memtend.store.skill_folders import invalid
from memtend.text.secrets.find import redact

_QUOTES, _DASHES = '"`‘’‚‛“”„‟', "‐‑‒–—―−"
_PLAIN = str.maketrans(_QUOTES + _DASHES, "'" * len(_QUOTES) + "-" * len(_DASHES))


def find_entry(step: Operation, texts: Sequence[str], secrets: Collection[str]) -> int:
    if step.matched_entry:
        return _find_pinned(unix_lines(step.matched_entry).strip(), texts, secrets)
    wanted = _wanted(step)
    if not wanted.strip():
        raise invalid("it does not say which entry it means", "Give a part of the entry's text.")
    found = _holders(wanted, texts)
    if len({texts[at] for at in found}) == 1:
        return found[0]
    quoted = excerpt(redact(wanted, secrets))
    if not found:
        raise MemtendError("ERR_NOT_FOUND", f"No entry holds {quoted}.", "See: memtend memory list")
    matches = ", ".join(excerpt(redact(texts[at], secrets), 40) for at in found[:3])
    raise invalid(
        f"{len(found)} entries hold {quoted}, such as {matches}", "Give more of the text."
    )


def patched_entry(step: Operation, entry: str) -> str:
    """The entry with its one span swapped. Spaces count, and the span must be there literally."""
    old, new = _wanted(step), unix_lines(step.content or "")
    if not (old.strip() and new.strip()) or old == new:
        raise invalid("a patch needs text to find, and other text to put there", "Give both.")
    if old not in entry:
        raise invalid("the text to replace is not in the entry word for word", "Copy it exactly.")
    if entry.find(old) != entry.rfind(old):
        raise invalid("the text to replace occurs more than once in the entry", "Give more of it.")
    return entry.replace(old, new)


def pinned(step: Operation, entry: str) -> Operation:
    """The step as any Hermes can replay it.

    A newer one demands the pin. An older one knows no patch, and finds the entry only by a
    literal part of it.
    """
    whole = entry.strip()
    if step.action == "patch":
        return Operation("replace", patched_entry(step, entry).strip(), whole, whole)
    is_literal = _wanted(step) and (step.old_text or "").strip() in whole
    return replace(step, old_text=step.old_text if is_literal else whole, matched_entry=whole)


def is_staged_as(step: Operation, staged: Operation) -> bool:
    """Whether staging the step would have given that one, whatever memory holds by now."""
    entry = staged.matched_entry
    if not (entry and _holders(_wanted(step), [entry])):
        return step == staged
    try:
        return pinned(step, entry) == staged
    except MemtendError:
        return False


def _wanted(step: Operation) -> str:
    text = unix_lines(step.old_text or "")
    return text if step.action == "patch" else text.strip()


def _find_pinned(pin: str, texts: Sequence[str], secrets: Collection[str]) -> int:
    for at, text in enumerate(texts):
        if text.strip() == pin:
            return at
    raise MemtendError(
        "ERR_NOT_FOUND",
        f"It was staged for the entry {excerpt(redact(pin, secrets))}, which has changed or gone.",
        "Reject it, and make the change anew.",
    )


def _holders(wanted: str, texts: Sequence[str]) -> list[int]:
    """An entry that is the text; else those that hold it; else those that do in other type."""
    if wanted in texts:
        return [texts.index(wanted)]
    found = [at for at, text in enumerate(texts) if wanted in text]
    folded = _folded(wanted)
    if found or not any(map(str.isalnum, folded)):
        return found
    return [at for at, text in enumerate(texts) if folded in _folded(text)]


def _folded(text: str) -> str:
    return " ".join(text.replace("\\n", " ").translate(_PLAIN).split())
