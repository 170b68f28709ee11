"""The members of a merge share a group, and are decided together."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from memtend.trim.proposal import Item


def units(items: Iterable[Item]) -> list[list[Item]]:
    """Gather what is decided as one. A merge starts with the entry that takes its text."""
    gathered: dict[str, list[Item]] = {}
    for item in items:
        gathered.setdefault(item.group or item.name, []).append(item)
    return [sorted(unit, key=lambda item: not item.replacement) for unit in gathered.values()]


def whole(proposed: Sequence[Item], chosen: Sequence[Item]) -> list[Item]:
    """Give the chosen items without the members of any merge that is not all there."""
    held = held_together(proposed, chosen, {})
    return [item for item in chosen if item.name not in held]


def held_together(
    proposed: Sequence[Item], approved: Sequence[Item], held: Mapping[str, str]
) -> dict[str, str]:
    """Give the further members to hold, with the reason, as their merge lacks one."""
    named = {item.name for item in approved if item.group}
    reasons: dict[str, str] = {}
    for unit in units(item for item in proposed if item.group):
        names = [item.name for item in unit]
        if problem := _problem(names, named, held):
            reasons |= {name: problem for name in names if name in named and name not in held}
    return reasons


def _problem(names: Sequence[str], named: Collection[str], held: Collection[str]) -> str | None:
    if missing := [name for name in names if name not in named]:
        return f"a merge is applied whole, and this answer does not apply {', '.join(missing)}"
    if stuck := [name for name in names if name in held]:
        return f"a merge is applied whole, and {stuck[0]} is held"
    return None
