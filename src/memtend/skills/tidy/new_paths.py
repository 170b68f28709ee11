"""Spell the paths that led into absorbed skills so that they lead into the heir."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memtend.core.patterns import lazy_pattern
from memtend.hosts.library import Entry
from memtend.judge.skills.mentions import Mention
from memtend.judge.skills.renaming import Edit

_ASSET = lazy_pattern(r"(?<![\w/.-])(?:references|scripts|templates|assets)/[\w./-]*\w")
_REACH = 200


class NewPaths:
    def __init__(
        self,
        absorbed: Mapping[str, Entry],
        heir: Path,
        moved: Mapping[Path, Path],
        roots: Sequence[Path],
    ) -> None:
        self._folders = {name: Path(entry.folder) for name, entry in absorbed.items()}
        self._heir, self._moved, self._roots = heir, moved, roots

    def edits(
        self, text: str, mentions: Sequence[Mention], renames: Sequence[Edit], bases: Sequence[Path]
    ) -> Iterator[Edit]:
        """Give the edits for a text, whose relative paths start at one of `bases`."""
        renamed = {edit.start for edit in renames}
        starts = [*(mention.start for mention in mentions[1:]), len(text)]
        for mention, following in zip(mentions, starts, strict=False):
            if mention.how == "path":
                yield from self._of_path(text, mention, bases)
            elif mention.start in renamed:
                yield from self._of_named_files(text, mention, following, bases)

    def _of_path(self, text: str, mention: Mention, bases: Sequence[Path]) -> Iterator[Edit]:
        folder = self._folders[mention.name]
        old = folder / mention.file
        if (new := self._new_place(folder, mention.file)) is None:
            return
        start = mention.start - len(mention.prefix)
        end = mention.end + (len(mention.file) + 1 if mention.file else 0)
        written = text[start:end]
        for base in bases:
            if Path(os.path.normpath(base / written)) == old:
                yield Edit(start, end, Path(os.path.relpath(new, base)).as_posix())
                return
        # Only the end of the path changes, so that it may begin with ~ or a variable.
        shared = (root for root in (folder.parent, *self._roots) if new.is_relative_to(root))
        for root in (root for root in shared if old.is_relative_to(root)):
            tail = old.relative_to(root).as_posix()
            if f"/{written}".endswith(f"/{tail}"):
                yield Edit(end - len(tail), end, new.relative_to(root).as_posix())
                return
        if not mention.prefix:
            yield Edit(start, end, new.relative_to(self._heir.parent).as_posix())

    def _of_named_files(
        self, text: str, mention: Mention, limit: int, bases: Sequence[Path]
    ) -> Iterator[Edit]:
        """Follow a file that got a new name, as in "see skill x, references/notes.md"."""
        line = text[mention.end : min(limit, mention.end + _REACH)].partition("\n")[0]
        for file in _ASSET.finditer(line):
            new = self._moved.get(self._folders[mention.name] / file[0])
            if new and not any((base / file[0]).exists() for base in bases):
                start, end = (mention.end + at for at in file.span())
                yield Edit(start, end, new.relative_to(self._heir).as_posix())

    def _new_place(self, folder: Path, file: str) -> Path | None:
        """Find where a file or folder went. None if it is not in the heir, or not in one piece."""
        if file in ("", "SKILL.md"):
            is_whole = self._is_whole(folder, self._heir)
            return self._heir / file if file or is_whole else None
        if folder / file in self._moved:
            return self._moved[folder / file]
        has_files = any(old.is_relative_to(folder / file) for old in self._moved)
        is_whole = has_files and self._is_whole(folder / file, self._heir / file)
        return self._heir / file if is_whole else None

    def _is_whole(self, old: Path, new: Path) -> bool:
        """Tell whether each file below a folder kept its name, as `cd there && run` needs."""
        inside = (path for path in self._moved if path.is_relative_to(old))
        return all(self._moved[path] == new / path.relative_to(old) for path in inside)
