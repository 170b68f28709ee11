"""Tell whether a path leads to a place that the gate guards, however it is spelled."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from memtend.agent.hooks.calls import Places

_IGNORES_CASE = sys.platform in ("darwin", "win32")


class Guarded:
    """A path in a guarded place."""

    def __init__(self, path: str, kind: str, place: str, part: str) -> None:
        self.path = path
        """Absolute, and spelled as the agent would load it."""
        self.kind = kind
        """The place's: "memory", "skills" or "refused"."""
        self.place = place
        self.part = part
        """The file or folder directly inside the place, such as a skill's. Else its own name."""


class Guard:
    def __init__(self, places: Places, cwd: str) -> None:
        self._cwd = cwd
        self._places: list[tuple[str, str]] = [("refused", place) for place in places.refused]
        self._places += [("skills", place) for place in places.skills]
        self._places += [("memory", place) for place in places.memory]

    def absolute(self, path: str) -> str:
        """Take `..` away as the agents do: by the spelling, before any link is followed."""
        return os.path.normpath(os.path.join(self._cwd, os.path.expanduser(path)))

    def find(self, path: str) -> Guarded | None:
        if "\0" in path:
            return None
        for spelling in self._spellings(path):
            parts = _parts(spelling)
            for kind, place in self._places:
                if (end := _end_of(_parts(place), parts)) is not None:
                    names = spelling.split(os.sep)
                    return Guarded(spelling, kind, place, names[min(end, len(names) - 1)])
        return None

    def find_below(self, folder: str) -> Guarded | None:
        """Find a guarded place whose name goes on from a folder's, as from `.claude`."""
        if "\0" in folder:
            return None
        parts = _parts(folder := self.absolute(folder))
        for _, place in self._places:
            names, wanted = place.split(os.sep), _parts(place)
            for cut in range(1, len(wanted)):
                if _end_of(wanted[:cut], parts[-cut:]):
                    fixed = takewhile(lambda name: name != "*", names[cut:])
                    if os.path.lexists(os.path.join(folder, *fixed)):
                        return self.find(os.path.join(folder, *names[cut:]))
        return None

    def _spellings(self, path: str) -> Iterator[str]:
        """Give the path, what it leads to, and the guarded names that lead there too."""
        yield (plain := self.absolute(path))
        # A shell follows a link before it takes `..`.
        as_typed = os.path.join(self._cwd, os.path.expanduser(path))
        for real in dict.fromkeys(map(os.path.realpath, (plain, as_typed))):
            yield real
            for link, target in self._links:
                if real == target or real.startswith(target + os.sep):
                    yield link + real.removeprefix(target)

    @cached_property
    def _links(self) -> list[tuple[str, str]]:
        """The guarded names that lead elsewhere, from the working directory up, and where to."""
        names: list[str] = []
        for _, place in self._places:
            if os.path.isabs(place):
                names += _with_links(place)
            else:
                around = folders_around(self._cwd)
                names += (n for top in around for n in _with_links(os.path.join(top, place)))
        return [(name, real) for name in names if (real := os.path.realpath(name)) != name]


def folders_around(folder: str) -> list[str]:
    """List a folder and those above it, innermost first."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *folders_around(parent)]


def _with_links(place: str) -> list[str]:
    """List a place and the links in it. For one with `*`: its fixed start, and those that link."""
    start, star, rest = place.partition(f"{os.sep}*")
    entries = _entries(start)
    if star:
        return [start, *filter(os.path.islink, (entry.path + rest for entry in entries))]
    links = [entry.path for entry in entries if entry.is_symlink()]
    return [place, *links] if os.path.lexists(place) else []


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _parts(path: str) -> list[str]:
    path = os.path.normpath(path)
    return (path.casefold() if _IGNORES_CASE else path).split(os.sep)


def _end_of(place: Sequence[str], parts: Sequence[str]) -> int | None:
    """Count a path's parts up to the end of the place, if it lies there."""
    for start in range(len(parts) - len(place) + 1):
        if all(wanted in ("*", parts[at]) for at, wanted in enumerate(place, start)):
            return start + len(place)
    return None
