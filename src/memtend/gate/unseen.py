"""Warn of a staged write whose result the agent would never see."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from memtend.core.text import digest
from memtend.gate.writes import Effect, Piece
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.catalog import describe_text, read_catalog
from memtend.hosts.skills.folders import ASSET_FOLDERS, NEVER_SCANNED
from memtend.text.front_matter import split_front_matter
from memtend.text.threats import (
    injection,
    invisible_positions,
)


class Unseen:
    """Warns of a write whose result the agent would never see, or that would hide a skill."""

    def __init__(self, host: Host) -> None:
        self._host, self._library = host, host.library
        self._hidden = cache(self._library.hidden)

    def cautions(self, effect: Effect) -> Iterator[tuple[str, str]]:
        find = self._of_entries if effect.memory else self._of_skills
        return (("unloaded", message) for message in find(effect.pieces))

    def _of_entries(self, pieces: Iterable[Piece]) -> Iterator[str]:
        """Warn of hidden entries. Not of threats: nobody is told how to get one past the scan."""
        for text in (piece.after for piece in pieces if piece.after):
            block = self._host.why_hidden(text)
            if block and not (injection(text) or invisible_positions(text)):
                yield f"{block.reason} {block.mend}"

    def _of_skills(self, pieces: Iterable[Piece]) -> Iterator[str]:
        """Warn of skills that would be hidden. Only one with the name of a written one can be."""
        texts = {
            str((self._host.home / piece.name).parent): piece.after
            for piece in pieces
            if piece.name.endswith("SKILL.md")
            if self._may_change_what_loads(piece) and self._is_skill_file(piece.name)
        }
        if not texts:
            return
        written = [
            describe_text(at, text, digest(text), self._library)
            for at, text in texts.items()
            if text
        ]
        names = sorted({name for entry in written for name in entry.host_names})
        before = list(dict.fromkeys(entry for name in names for entry in self._named[name]))
        after = [entry for entry in before if entry.folder not in texts] + written
        if not (hidden_after := self._library.hidden(after)):
            return
        known = {(e.folder, h.cause) for e, h in self._hidden(tuple(before)).items()}
        for entry, hidden in hidden_after.items():
            if (entry.folder, hidden.cause) not in known:
                what = "The skill would be hidden" if entry in written else "It would hide a skill"
                yield f"{what} ({hidden.path}). {hidden.reason} {hidden.fix}"

    def _may_change_what_loads(self, piece: Piece) -> bool:
        """Tell whether it could hide a skill. A new body can only where names are shared."""
        if not _keeps_front_matter(piece):
            return True
        alike = self._named[os.path.basename(os.path.dirname(piece.name))]
        return any(len(self._named[name]) > 1 for entry in alike for name in entry.host_names)

    def _is_skill_file(self, name: str) -> bool:
        path = self._host.home / name
        is_asset = not ASSET_FOLDERS.isdisjoint(path.parts) and any(
            folder.name in ASSET_FOLDERS and (folder.parent / "SKILL.md").exists()
            for folder in path.parents
        )
        is_scanned = NEVER_SCANNED.isdisjoint(name.split("/"))
        return path.name == "SKILL.md" and is_scanned and not is_asset

    @cached_property
    def _named(self) -> defaultdict[str, list[Entry]]:
        named = defaultdict(list)
        for entry in read_catalog(self._host, self._library):
            for name in entry.host_names:
                named[name].append(entry)
        return named


def _keeps_front_matter(piece: Piece) -> bool:
    """Tell whether only the body changes."""
    before, after = split_front_matter(piece.before or ""), split_front_matter(piece.after or "")
    return before.is_closed and after.is_closed and before.yaml == after.yaml
