"""Find the staged writes that touch the same entry or file, or that build on an older one."""

from collections.abc import Sequence, Set

from memtend.gate.replay import Preview, Replayer
from memtend.gate.writes import Effect, FileWrite, MemoryWrite, SkillWrite
from memtend.hosts.staged import (
    Staged,
    stated_names,
)

_NAMED_RIVALS = 3


def dependent_among(replayer: Replayer, queue: Sequence[Preview]) -> set[str]:
    """Find the writes that fail now but not in their turn, as a patch to a new skill does."""
    if not (failing := [preview for preview in queue if preview.effect is None and preview.write]):
        return set()
    targets = {name for preview in failing for name in names_of(preview)}
    related = [preview for preview in queue if targets & names_of(preview)]
    if wanted := _missing_texts(failing):
        related = [p for p in related if p.effect is None or _brings_any(p.effect, wanted)]
    return {p.record.id for p in failing} & replayer.succeed_in_turn(p.record for p in related)


def _missing_texts(failing: Sequence[Preview]) -> set[str]:
    """Give the texts that they look for, if all are memory writes that only lack their entry."""
    wanted = set()
    for preview in failing:
        is_missing = preview.error is not None and preview.error.code == "ERR_NOT_FOUND"
        if not (is_missing and isinstance(preview.write, MemoryWrite)):
            return set()
        texts = (step.matched_entry or step.old_text for step in preview.write.steps)
        wanted |= {_letters(text) for text in texts if text}
    return wanted


def _brings_any(effect: Effect, wanted: Set[str]) -> bool:
    new = _letters("".join(piece.after or "" for piece in effect.pieces))
    return any(text in new for text in wanted)


def _letters(text: str) -> str:
    """Keep what even the loosest match of an entry goes by."""
    return "".join(filter(str.isalnum, text.casefold()))


def names_of(preview: Preview) -> set[str]:
    """Name its store, or its skills: as the record names them, and by their folders."""
    folders = {part.effect.target for part in preview.parts if part.effect}
    return folders | last_names(preview.record)


def last_names(record: Staged) -> set[str]:
    return {name.rpartition("/")[2] for name in stated_names(record)}


def claims_of(preview: Preview) -> list[str]:
    """List what it takes for itself: entries or files, "name/" for a whole skill, else "name"."""
    if preview.effect is None:
        return []
    if isinstance(preview.write, FileWrite):
        # Two writes that each make the same topic or skill cannot both stand.
        made = (file.name for file in preview.effect.files[:1] if file.before is None)
        return [*made, *(piece.name for piece in preview.effect.pieces if piece.before)]
    if isinstance(preview.write, MemoryWrite):
        return [piece.name for piece in preview.effect.pieces if piece.before]
    skills = (f"{name}/" if is_whole else name for name, is_whole in _skills(preview))
    return [*(piece.name for piece in preview.effect.pieces), *skills]


def _skills(preview: Preview) -> list[tuple[str, bool]]:
    """List each skill that it changes, and whether it creates or deletes that."""
    return [
        (part.effect.target, part.write.action in ("create", "delete"))
        for part in preview.parts
        if part.effect and isinstance(part.write, SkillWrite)
    ]


def colliding(preview: Preview, original: str, claims: dict[str, list[str]]) -> list[str]:
    # Writes to different files of a skill agree with each other, but not with its deletion.
    skills = dict(_skills(preview))
    own = [claim for claim in claims_of(preview) if claim not in skills]
    own += [name if is_whole else f"{name}/" for name, is_whole in skills.items()]
    others = (other for claim in own for other in claims.get(claim, ())[: _NAMED_RIVALS + 1])
    return [other for other in dict.fromkeys(others) if other != original][:_NAMED_RIVALS]
