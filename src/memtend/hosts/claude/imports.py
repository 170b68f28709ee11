"""Find the `@path` imports in a text, where Claude Code finds them."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtend.hosts.claude.sent import blocks_in, body_lines, is_comment, without_comments

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LONGEST_PARSED = 20_000
_MOST_A_FILE = 1000
_MENTION = re.compile(r"(?<!\S)@((?:[^\s\\]|\\ )++)")
_GOOD_START = re.compile(r"[A-Za-z0-9._-]|~/|/.")
_PUNCTUATION = ".,;:!?)]}"
_FILE = re.compile(r"(?i)\.(?:md|mdx|mdc|markdown)\Z")
_EXTENSION = re.compile(r"(?i)\.(?:txt|rst|json|ya?ml|toml)\Z")
_STAND_IN = re.compile(r"(?i)path/to/|[<{$*]|^(?:file|filename|path|name|foo|example)\.md\Z")


class Import(NamedTuple):
    written: str
    """What follows the @, without a #fragment."""
    line: int
    """The first line of its paragraph, counted from 0."""
    is_alone: bool = False
    """It has a line to itself."""
    is_quoted: bool = False
    """It may be in a code span or a comment, which import only inside a list."""

    @property
    def name(self) -> str:
        """The path without the punctuation of the sentence."""
        return self.written.rstrip(_PUNCTUATION)

    @property
    def is_read(self) -> bool:
        """Whether Claude Code takes it for a path at all."""
        return bool(_GOOD_START.match(self.written))

    @property
    def is_surely_a_file(self) -> bool:
        """Whether it cannot be a package, a person, a decorator, an alias or an example."""
        if self.is_quoted or _STAND_IN.search(self.name):
            return False
        is_path = self.name.startswith(("./", "../")) or bool(_EXTENSION.search(self.name))
        return bool(_FILE.search(self.name)) or (is_path and self.is_alone)

    def target(self, folder: Path) -> Path:
        """Give the file that it names, for an importer in this folder."""
        exact, plain = (
            Path(os.path.normpath(folder / (os.path.expanduser(n) if n[:2] == "~/" else n)))
            for n in (self.written, self.name)
        )
        return exact if os.path.isfile(exact) else plain


def imports_in(stored: str) -> list[Import]:
    if "@" not in stored:
        return []
    lines = body_lines(stored)
    found: list[Import] = []
    containers: dict[int, str] = {}
    for block in blocks_in(lines):
        containers[block.depth] = block.kind
        source = "".join(lines[block.lines.start : block.lines.stop]).removeprefix("\ufeff")
        if "@" not in source:
            continue
        at, plain = block.lines.start, []
        is_prose = block.kind in ("paragraph", "heading", "table")
        is_too_long = len(source) > _LONGEST_PARSED
        if is_prose and not is_too_long:
            plain = _prose(source)
        elif is_comment(block, lines) and "-->" in source:
            plain = [without_comments(source)]
        found += (in_prose := dict.fromkeys(_mentions(plain, at, source)))
        if is_prose and (is_too_long or containers.get(block.depth - 1) == "item"):
            raw = _mentions([source], at, source)
            found += (one._replace(is_quoted=True) for one in raw if one not in in_prose)
    return found[:_MOST_A_FILE]


def _mentions(texts: Sequence[str], at: int, source: str) -> Iterator[Import]:
    bare_lines = {line.strip().lstrip("-*+ ") for line in source.splitlines()}
    for text in texts:
        for word in _MENTION.findall(text):
            if written := word.partition("#")[0].replace("\\ ", " "):
                yield Import(written, at, is_alone=f"@{word}" in bare_lines)


def _prose(source: str) -> list[str]:
    """Give the runs of plain text between a paragraph's code spans, tags and emphasis marks."""
    runs: list[list[str]] = [[]]
    for token in _parser().parseInline(source)[0].children or ():
        if token.type == "text":
            runs[-1].append(token.content)
        elif token.type == "text_special" and (token.info == "entity" or token.markup == "\\"):
            runs[-1].append(token.markup)
        else:
            runs.append([])
    return list(map("".join, runs))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("text_join")
