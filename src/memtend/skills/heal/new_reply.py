"""Patch a skill whose reply has a field in a new place or under a new name."""

import re
from collections.abc import Iterator

from memtend.hosts.skills.placeholders import PLACEHOLDER, DataPath, parse_path, spelled
from memtend.hosts.skills.recipe import Recipe, split_skill
from memtend.skills.heal.edits import set_value
from memtend.skills.running.failure import Failure
from memtend.skills.running.reply import Shape

_SAME_THING = {"value", "current", "now", "text", "data", "amount", "c", "celsius", "list", "info"}
_OTHER_THING = re.compile(
    r"min|max|avg|mean|prev\w*|last|next|old|yesterday|tomorrow|forecast|history|units?|errors?|links"
)
_ENVELOPE = {"data", "result", "results", "response", "payload", "attributes", "current", "0"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SHORTEST_ABBREVIATION = 3


def renamed_fields(text: str, recipe: Recipe, failure: Failure, before: Shape) -> Iterator[str]:
    """Patch the missing fields if each has one successor. `before` is the last good shape."""
    skill = split_skill(text)
    in_use = set(map(spelled, recipe.needs(skill.body)))
    renames = {old: _successor(old, before, failure.shape, in_use) for old in failure.missing}
    if not renames or None in renames.values() or len(set(renames.values())) < len(renames):
        return

    def renamed(match: re.Match[str]) -> str:
        path = parse_path(match[1] or "") or ("",)
        new = renames.get(spelled(path[1:])) if path[0] == "response" else None
        return match[0].replace(match[1].strip(), f"response.{new}") if new else match[0]

    text = skill.head + PLACEHOLDER.sub(renamed, skill.body)
    for number, expected in enumerate(recipe.expect):
        if new := renames.get(spelled(parse_path(expected) or ())):
            text = set_value(text, ("expect", number), new)
    yield text


def _successor(old: str, before: Shape, now: Shape, in_use: set[str]) -> str | None:
    lost, was = _split(old), before.get(old)
    kind = was.split()[0] if was else None
    paths = [
        _split(path)
        for path, outline in now.items()
        if path not in in_use
        and path not in before
        and kind in (None, outline.split()[0])
        and not any(map(_OTHER_THING.fullmatch, set(words(path)) - set(words(old))))
    ]
    leaves = [p for p in paths if was or now[spelled(p)].split()[0] not in ("dict", "list")]
    beside = [path for path in leaves if path[:-1] == lost[:-1]]
    near = [p for p in paths if p[:-1] == lost or _is_same_record(lost[:-1], p[:-1], before, now)]
    moved = [path for path in leaves if not lost[-1].isdigit() and _is_moved(lost, path)]
    by_name = [
        [path for path in near if path[-len(lost) :] == lost],  # the reply gained a wrapper
        [path for path in leaves if words(spelled(path)) == words(old)],
        [path for path in beside if _is_respelled(lost[-1], path[-1], beside)],
        [path for path in moved if path in near],
    ]
    holders = [path for path in leaves if now[spelled(path)] == was]
    by_both = [[path for path in group if path in holders] for group in (*by_name, moved)]
    # Two texts are seldom equal by chance, two numbers sometimes, and two flags half the time.
    if kind in ("bool", "NoneType"):
        ranking = by_name
    elif kind == "number":
        ranking = [*by_both[:-1], *by_name, by_both[-1], holders]
    else:
        ranking = [*by_both, holders, *by_name]
    matches = next(filter(None, ranking), [])
    return spelled(matches[0]) if len(matches) == 1 else None


def _is_respelled(old: str, new: str, beside: list[DataPath]) -> bool:
    """Match temp with temperature, but not with temp_c while there is a temp_f too."""
    ours, theirs = words(old), words(new)
    kin = (
        sum(is_abbreviation(ours[0], word) for p in beside for word in words(p[-1])) if ours else 0
    )
    core = [word for word in theirs if word in ours or word not in _SAME_THING]
    if kin > 1 and len(theirs) > len(ours):
        return False
    return bool(ours) and len(core) == len(ours) and all(map(is_abbreviation, ours, core))


def _is_moved(old: DataPath, new: DataPath) -> bool:
    if new[:-1] == old:  # a number became an object that holds it
        return new[-1] in _SAME_THING
    ours, theirs = words(old[-1]), words(new[-1])
    return bool(ours) and len(ours) == len(theirs) and all(map(is_abbreviation, ours, theirs))


def _is_same_record(old: DataPath, new: DataPath, before: Shape, now: Shape) -> bool:
    """Tell whether two parents stand for one thing. A company's name is not its employee's."""
    tops = [path for path in now if "." not in path]
    is_wrapped = len(tops) == 1 and new[:1] != old[:1]
    if _core(old) in (_core(new), _core(new[is_wrapped:])):
        return True
    # Under any other parent, the field's neighbours must have gone there with it.
    neighbours = [path for path in map(_split, before) if path[:-1] == old]
    moved = [p for p in neighbours if spelled(p) not in now and spelled((*new, p[-1])) in now]
    return len(moved) > max(1, len(neighbours) / 2)


def _core(parent: DataPath) -> list[str]:
    return [word for word in words(spelled(parent)) if word not in _ENVELOPE]


def _split(path: str) -> DataPath:
    return tuple(path.split("."))


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_abbreviation(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short))


def is_akin(one: str, other: str) -> bool:
    """Tell whether two names share a word, as days and forecastDays do."""
    return any(is_abbreviation(ours, theirs) for ours in words(one) for theirs in words(other))
