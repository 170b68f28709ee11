"""A reply's field in a new place or under a new name, where only one can be meant."""

import re
from collections.abc import Iterator, Mapping

from memtend.profile.front_matter import split_skill
from memtend.profile.placeholders import PLACEHOLDER, DataPath, parse_path, spelled
from memtend.profile.recipe import Recipe
from memtend.skills.heal.text_edits import set_value
from memtend.skills.running.failure import Failure

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SAME_THING = {"value", "current", "now", "text", "data", "amount", "c", "celsius", "list", "info"}
_OTHER_THING = re.compile(
    r"min|max|avg|mean|prev\w*|last|next|old|yesterday|tomorrow|forecast|history|units?|errors?|links"
)
_SHORTEST_ABBREVIATION = 3


def renamed_fields(
    text: str, recipe: Recipe, failure: Failure, before: Mapping[str, str]
) -> Iterator[str]:
    """`before` is the shape of the last good reply, if one was seen."""
    skill = split_skill(text)
    in_use = set(map(spelled, recipe.needs(skill.body)))
    fresh = {p: kind for p, kind in failure.shape.items() if p not in in_use and p not in before}
    renames = {old: _successor(old, fresh, before.get(old)) for old in failure.missing}
    if None in renames.values() or len(set(renames.values())) < len(renames):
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


def _successor(old: str, fresh: Mapping[str, str], was: str | None) -> str | None:
    lost = tuple(old.split("."))
    paths = [
        tuple(path.split("."))
        for path, now in fresh.items()
        if (now.split()[0] == was.split()[0] if was else True)
        and not any(map(_OTHER_THING.fullmatch, set(_words(path)) - set(_words(old))))
    ]
    leaves = [p for p in paths if was or fresh[spelled(p)].split()[0] not in ("dict", "list")]
    beside = [path for path in leaves if path[:-1] == lost[:-1]]
    is_named = not lost[-1].isdigit()
    for matches in (
        [path for path in paths if path[-len(lost) :] == lost],  # the reply gained a wrapper
        [path for path in leaves if _words(spelled(path)) == _words(old)],
        [path for path in beside if _is_respelled(lost[-1], path[-1], beside)],
        [path for path in leaves if is_named and _is_moved(lost, path)],
        [path for path in leaves if fresh[spelled(path)] == was],
    ):
        if matches:
            return spelled(matches[0]) if len(matches) == 1 else None
    return None


def _is_respelled(old: str, new: str, beside: list[DataPath]) -> bool:
    """temp and temperature, but not temp_c while there is a temp_f too."""
    ours, theirs = _words(old), _words(new)
    kin = (
        sum(_is_abbreviation(ours[0], word) for p in beside for word in _words(p[-1]))
        if ours
        else 0
    )
    core = [word for word in theirs if word in ours or word not in _SAME_THING]
    if kin > 1 and len(theirs) > len(ours):
        return False
    return bool(ours) and len(core) == len(ours) and all(map(_is_abbreviation, ours, core))


def _is_moved(old: DataPath, new: DataPath) -> bool:
    if new[:-1] == old:  # a number became an object that holds it
        return new[-1] in _SAME_THING
    ours, theirs = _words(old[-1]), _words(new[-1])
    return bool(ours) and len(ours) == len(theirs) and all(map(_is_abbreviation, ours, theirs))


def _is_abbreviation(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
