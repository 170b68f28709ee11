"""Find the places where a skill's files spell a command or an address that the agent used."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .addresses import REST, Address, addresses_in, is_path, is_telling, with_variables
from .outcomes import Outcome
from .shell import FETCHERS, INTERPRETERS, Command, commands, is_instance

_FILES = 200
_FILE_BYTES = 512 * 1024
_PLACES = 50
_NOT_ITS_OWN = ("node_modules", "venv", "__pycache__", "site-packages")
_PATH = re.compile(rf"(?:(?<![\w/:.<~-])|\$\w+)(/(?!/){REST})")
_ADDRESS = re.compile(rf"https?://{REST}")
_LEAD = re.compile(r"\s*(?:(?:[-*>$]|\d+[.)])\s+)*")
_BEFORE_A_SCRIPT = re.compile(r"-.*|run|python[\d.]*")
_JOINED = re.compile(r"(?i)(?:url|base|root|api|host|endpoint) ?\+ ?(?! ?f?[\"'])|urljoin\(")
_SPAN = re.compile(r"`([^`]+)`")


class Place(NamedTuple):
    holds: str
    """A `command`, an `address`, or the `base` or the `path` of an address."""
    file: str
    line: int
    start: int
    end: int


class SkillFiles:
    """The text files of a skill, as they are now."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._texts = dict(_read(folder))

    def places(self, step: Outcome, source: str) -> list[Place]:
        """List where the step comes from, if from here. `source` is all that the call ran."""
        found = self._of_address(step.address) if step.address else []
        if step.command and (script := self._script(step.command, source)):
            found = found or (self._only_address(script) if step.reply else [])
            found += self._mentions(script)
        elif step.command and not (found or (step.address and step.command.program in FETCHERS)):
            found += self._of_command(step.command)
        return found[:_PLACES]

    def _lines(self, word: str) -> Iterator[tuple[str, int, list[str]]]:
        """List the lines that hold a word: the file, the line's index, and all the file's lines."""
        for file, text in self._texts.items():
            if word in text:
                lines = text.split("\n")
                yield from ((file, at, lines) for at, line in enumerate(lines) if word in line)

    def _of_address(self, text: str) -> list[Place]:
        address, whole, bases = Address.of(text), [], []
        if not address.host:
            return []
        pattern = re.compile(rf"(?:https?://|(?<![\w./@-])){re.escape(address.host)}{REST}")
        for file, at, lines in self._lines(address.host):
            for match in pattern.finditer(lines[at]):
                spelled = _trimmed(match[0])
                written, span = Address.of(spelled), (match.start(), match.start() + len(spelled))
                depth = len(written.segments)
                if written.host != address.host:
                    continue
                if is_path(address.segments, written.segments):
                    whole.append(Place("address", file, at + 1, *span))
                elif "?" not in spelled and is_path(address.segments[:depth], written.segments):
                    bases.append((depth, Place("base", file, at + 1, *span)))
        for depth in sorted({depth for depth, _ in bases}, reverse=True):
            if paths := list(self._of_path(address.segments[depth:])):
                return [*whole, *(place for own, place in bases if own == depth), *paths]
        return whole

    def _of_path(self, segments: list[str]) -> Iterator[Place]:
        for file, at, lines in self._lines("/"):
            line = _ADDRESS.sub(lambda address: " " * len(address[0]), lines[at])
            for match in _PATH.finditer(line):
                spelled = _trimmed(match[1])
                written = Address.of(spelled).segments
                if is_path(segments, written) and is_telling(written):
                    yield Place("path", file, at + 1, match.start(1), match.start(1) + len(spelled))

    def _script(self, command: Command, source: str) -> str | None:
        """Name the file of the skill that a command runs."""
        operands = (word for word in command.words[1:] if not _BEFORE_A_SCRIPT.fullmatch(word))
        word = next(operands, "") if command.program in INTERPRETERS else command.words[0]
        word = word.removeprefix("./")
        for file in self._texts:
            is_by_path = f"/{word}".endswith(f"/{self._folder.name}/{file}")
            is_from_inside = f"/{file}".endswith(f"/{word}") and f"/{self._folder.name}" in source
            is_as_written = "/" in file and re.sub(r"^\$\{?\w+\}?/", "", word) == file
            if is_by_path or is_from_inside or is_as_written:
                return file
        return None

    def _only_address(self, script: str) -> list[Place]:
        """Give the address that a script must have fetched, if it has just one."""
        lines = self._texts[script].split("\n")
        code = "\n".join(line for line in lines if not line.lstrip().startswith(("#", "//")))
        found = addresses_in(with_variables(code))
        is_plain_to_see = len(found) == 1 and not _JOINED.search(code)
        return self._of_address(found[0]) if is_plain_to_see else []

    def _mentions(self, script: str) -> list[Place]:
        """Give the lines that say how to run a script, or else its own first line."""
        lines = self._lines(script.rpartition("/")[2])
        found = [Place("command", file, at + 1, 0, len(all_[at])) for file, at, all_ in lines]
        return found or [Place("command", script, 1, 0, 0)]

    def _of_command(self, command: Command) -> Iterator[Place]:
        # In prose nothing marks a command's end, so there it must stand word for word.
        spelled = " ".join([command.program, *command.words[1:]])
        verbatim = re.compile(rf"(?<![\w`-]){re.escape(spelled)}(?![\w/-]|\.\w)")
        for file, at, lines in self._lines(command.program):
            line, last = lines[at], at
            while lines[last].endswith("\\") and last + 1 < len(lines):
                last += 1
            spans = _SPAN.findall(line) or [_LEAD.sub("", "\n".join(lines[at : last + 1]), count=1)]
            written = (one for span in spans for one in commands(span))
            is_in_prose = len(command.words) > 1 and verbatim.search(_SPAN.sub("", line))
            if is_in_prose or any(is_instance(command, one) for one in written):
                yield Place("command", file, at + 1, 0, len(line))


def _trimmed(address: str) -> str:
    """Leave out the punctuation of the sentence around an address."""
    return address if address.endswith("...") else address.rstrip(".,:!?*")


def _read(folder: Path) -> Iterator[tuple[str, str]]:
    for path in islice(_files(folder), _FILES):
        try:
            if path.is_file() and path.stat().st_size <= _FILE_BYTES:
                yield path.relative_to(folder).as_posix(), path.read_text("utf-8-sig")
        except (OSError, ValueError):
            continue  # not text


def _files(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        own = (name for name in folders if name[0] != "." and name not in _NOT_ITS_OWN)
        folders[:] = sorted(name for name in own if not Path(top, name, "SKILL.md").exists())
        yield from (Path(top, name) for name in sorted(names) if name[0] != ".")
