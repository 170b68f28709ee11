"""Match a path against a glob of `claudeMdExcludes`, which has `**` and `{a,b}`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

_CHOICE = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
_MOST_SPELLINGS = 256
_LONGEST = 4096


def matches(glob: str, path: Path) -> bool:
    """Tell whether a glob matches the whole of an absolute path. `*` matches a leading dot too."""
    names = path.as_posix().split("/")
    spellings = islice(_spellings(glob), _MOST_SPELLINGS) if len(glob) <= _LONGEST else ()
    return any(_fits(one.split("/"), names) for one in spellings)


def _spellings(glob: str) -> Iterator[str]:
    waiting = [glob]
    while waiting:
        glob = waiting.pop()
        if found := _CHOICE.search(glob):
            before, after = glob[: found.start()], glob[found.end() :]
            waiting += (before + option + after for option in found[1].split(","))
        else:
            yield glob


def _fits(parts: list[str], names: list[str]) -> bool:
    reached = {0}  # how many of the names the parts so far can stand for
    for part in parts:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            rest = (at for at in reached if at < len(names))
            reached = {at + 1 for at in rest if names[at] == part or fnmatchcase(names[at], part)}
    return len(names) in reached
