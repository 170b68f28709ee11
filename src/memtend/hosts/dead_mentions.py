"""Find the commands and links in a project's instructions that surely lead nowhere.

A path that does not resolve is not among them. Most are branches, placeholders or build output.
"""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.checkout import is_ignored
from memtend.hosts.contents import Contents
from memtend.hosts.host import Document
from memtend.hosts.loading import Fault
from memtend.hosts.project_tree import Tree
from memtend.judge.rot.mentions import Mention, mentions_in

_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_DEFINES_MORE = re.compile(
    r"^[-s ]*(?:include|import|mod)\b|\$\((?:eval|add|pat)|^\.DEFAULT:", re.M
)
_PATTERN_RULE = re.compile(r"^([^\s:=%]*+%[^\s:=]*+) *:", re.M)


class _Package(msgspec.Struct):
    scripts: dict[str, object] = {}


class DeadMentions:
    def __init__(self, root: Path, tree: Tree) -> None:
        self._root, self._tree = root, tree
        self._texts: dict[tuple[str, ...], list[str]] = {}

    def in_document(self, document: Document, contents: Contents) -> Iterator[Fault]:
        # An agent's own memory also holds the commands of other projects.
        has_own_commands = document.role in ("instructions", "index")
        mentions = (
            (number, mention)
            for number, text in enumerate((contents.structure, *contents.entries))
            if "`" in text or "](" in text
            for mention in mentions_in(text)
            if mention.kind != "link" or document.role != "index"  # its host checks those
        )
        for number, mention in islice(mentions, limits.MENTIONS_CHECKED):
            if mention.kind == "link":
                if self._is_missing(mention.name, document):
                    reason = f"It links to {mention.words}, which does not exist."
                    yield Fault(document.name, number, "broken_link", reason)
            elif has_own_commands and self._is_undefined(mention, document):
                reason = (
                    f"It says to run `{mention.words}`, "
                    f"but the project has no {mention.kind} {mention.name}."
                )
                yield Fault(document.name, number, "outdated", reason)

    def _is_undefined(self, mention: Mention, document: Document) -> bool:
        if mention.kind == "program":
            return self._is_missing(mention.name, document)
        if not self._tree.is_whole:
            return False
        if mention.kind == "package script":
            return self._scripts is not None and mention.name not in self._scripts
        texts = self._read(*(_MAKEFILES if mention.kind == "make target" else _JUSTFILES))
        is_a_file = bool(self._tree.holding(mention.name.rpartition(".")[0] + ".c"))
        return (
            bool(texts) and not is_a_file and not any(_may_define(t, mention.name) for t in texts)
        )

    def _is_missing(self, name: str, document: Document) -> bool:
        """Whether no folder of the project has this path, and git would not ignore it."""
        if not name.isprintable():
            return False
        path = Path(os.path.normpath(document.path.parent / name))
        if not document.path.is_relative_to(self._root):
            path = Path(os.path.normpath(self._root / name))
        if not (self._tree.is_whole and path.suffix and path.is_relative_to(self._root)):
            return False
        starts = [document.path.parent, *self._tree.holding(Path(name).parts[0])]
        if any(os.path.lexists(start / name) for start in starts):
            return False
        return not is_ignored(self._root, path)

    @cached_property
    def _scripts(self) -> Mapping[str, object] | None:
        """The scripts of all the project's packages. None if they cannot all be known."""
        try:
            packages = [msgspec.json.decode(t, type=_Package) for t in self._read("package.json")]
        except msgspec.DecodeError:
            return None
        return {k: v for p in packages for k, v in p.scripts.items()} if packages else None

    def _read(self, *names: str) -> list[str]:
        """Read every file of the project with one of these names, or none if one is unreadable."""
        if names not in self._texts:
            paths = (folder / name for name in names for folder in self._tree.holding(name))
            try:
                self._texts[names] = [read_text(path, limits.CONFIG_BYTES) or "" for path in paths]
            except MemtendError:
                self._texts[names] = []
        return self._texts[names]


def _may_define(text: str, target: str) -> bool:
    """Whether a Makefile or a justfile may define a target. Only reading it would run its code."""
    rules = "\n".join(line.partition("#")[0] for line in text.splitlines() if line[:1] != "\t")
    patterns = (pattern.replace("%", "*") for pattern in _PATTERN_RULE.findall(rules))
    is_named = re.search(rf"(?<![\w.-]){re.escape(target)}(?![\w.-])", rules)
    return bool(is_named or _DEFINES_MORE.search(rules)) or any(
        fnmatchcase(target, pattern) for pattern in patterns
    )
