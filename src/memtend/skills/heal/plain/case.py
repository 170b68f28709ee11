"""Gather what healing knows of a plain skill's failure: the stale lines, and their addresses."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.files import read_text
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import origin_of, split_skill
from memtend.skills.heal.plain.spelling import ADDRESS, BLANK, Spelling
from memtend.skills.incidents import Incident, Place
from memtend.skills.library import Library

MAIN = "SKILL.md"
_STATUS = re.compile(
    r"(?i)(?:http\S{0,4}|status|code|error|returned|got|gave)\W{1,3}([345]\d\d)\b|\b([345]\d\d)\W{1,2}"
    rf"(?:{'|'.join(re.escape(status.phrase) for status in HTTPStatus)})"
)


class Line(NamedTuple):
    file: str
    number: int


Edits = Mapping[Line, str]
"""The new text of each line that changes."""


class Written(NamedTuple):
    """An address in a skill: in one place, or as a base in one and a path in another."""

    places: tuple[Place, ...]
    spelling: Spelling


@dataclass(frozen=True)
class PlainCase:
    library: Library
    entry: Entry
    incident: Incident
    files: Mapping[str, list[str]]
    """The lines of SKILL.md, and of each file that has a part in the failure."""

    @classmethod
    def of(cls, library: Library, entry: Entry, incident: Incident) -> "PlainCase":
        files = {
            file: (read_text(Path(entry.folder, file), limits.DOCUMENT_BYTES) or "").split("\n")
            for file in (MAIN, *incident.files)
        }
        places = tuple(p for p in incident.places if 0 < p.line <= len(files.get(p.file, ())))
        seen = replace(incident, places=places) if places else _as_seen(incident, files[MAIN])
        return cls(library, entry, seen, files)

    def text(self, line: Line) -> str:
        return self.files[line.file][line.number - 1]

    def at(self, place: Place) -> str:
        return self.text(Line(place.file, place.line))[place.start : place.end]

    @cached_property
    def addresses(self) -> list[Written]:
        places, called = self.incident.places, self.incident.failure.url
        whole = [((p,), self.at(p)) for p in places if p.holds == "address"]
        joined = [
            ((base, path), self.at(base).rstrip("/") + self.at(path))
            for base in places
            for path in places
            if (base.holds, path.holds) == ("base", "path")
        ]
        return [Written(parts, Spelling(text, called)) for parts, text in (*whole, *joined)]

    @cached_property
    def stale(self) -> list[Line]:
        """The lines that a patch may change. If the error points to none, those of the body."""
        places = [place for found in self.addresses for place in found.places]
        lines = (line for p in places or self.incident.places for line in self.statement(p))
        head = split_skill("\n".join(self.files[MAIN])).head.count("\n")
        body = (Line(MAIN, at + 1) for at in range(head, len(self.files[MAIN])))
        return sorted(set(lines)) or [line for line in body if self.text(line).strip()]

    def statement(self, place: Place) -> list[Line]:
        """Give the line of a place, and those that backslashes join to it."""
        lines, first, last = self.files[place.file], place.line, place.line
        while first > 1 and lines[first - 2].endswith("\\"):
            first -= 1
        while last < len(lines) and lines[last - 1].endswith("\\"):
            last += 1
        return [Line(place.file, number) for number in range(first, last + 1)]

    def changed_files(self, edits: Edits) -> Iterator[tuple[str, str, str]]:
        """Give each file that the edits change, with its text before and after."""
        for file, lines in self.files.items():
            new = [edits.get(Line(file, at), line) for at, line in enumerate(lines, 1)]
            if new != lines:
                yield file, "\n".join(lines), "\n".join(new)


def _as_seen(incident: Incident, lines: list[str]) -> Incident:
    """Read a status, and an address of the skill, in an error that was only reported."""
    said = incident.failure.message
    stated = _STATUS.search(said)
    failure = replace(incident.failure, status=stated and int(stated[1] or stated[2]), body=said)
    written = {
        Place("address", MAIN, number, *found.span()): found[0]
        for number, line in enumerate(lines, 1)
        for found in ADDRESS.finditer(line)
    }
    for called in ADDRESS.findall(said):
        if places := tuple(place for place, text in written.items() if _is_use(called, text)):
            return replace(incident, failure=replace(failure, url=called), places=places)
    has_one = len({text.partition("?")[0] for text in written.values()}) == 1
    return replace(incident, failure=failure, places=tuple(written) if stated and has_one else ())


def _is_use(called: str, written: str) -> bool:
    ours, theirs = (text.partition("?")[0].rstrip("/").split("/")[3:] for text in (called, written))
    return (
        origin_of(called) == origin_of(written)
        and len(ours) == len(theirs)
        and all(
            one == other or BLANK.search(other) for one, other in zip(ours, theirs, strict=True)
        )
    )
