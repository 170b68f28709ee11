"""Write the notes that Codex's consolidation takes as requests to change its memories."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memtend.core import clock, limits
from memtend.core.patterns import lazy_pattern
from memtend.core.records import new_id
from memtend.core.text import digest
from memtend.hosts.codex.cuts import read_head
from memtend.hosts.requests import Requests, Wish

NOTES = "extensions/ad_hoc/notes"
OUR_NOTES = "*-memtend-*.md"
_GENERATED = ("memory_summary.md", "MEMORY.md", "raw_memories.md", "rollout_summaries", "skills")
_MARK = r"<!-- memtend: (\S+) ([0-9a-f]{64}) -->\r?$"
_MARKER = lazy_pattern(rf"(?m)^{_MARK}")
_REMOVAL = lazy_pattern(rf"(?m)^In .*, remove this entry:\s+(?:>.*\n)+\r?\n{_MARK}")


@dataclass(frozen=True)
class AdHocNotes(Requests):
    folder: Path
    """The folder of memories, directly in Codex's home."""

    def covers(self, name: str) -> bool:
        top, _, inner = name.partition("/")
        return top == self.folder.name and inner.partition("/")[0] in _GENERATED

    def note(self, wishes: Sequence[Wish]) -> tuple[Path, bytes]:
        name = f"{clock.now():%Y-%m-%dT%H-%M-%S}-memtend-{new_id()}.md"
        parts = ["# Changes to memory that the user asks for"]
        parts += (part for wish in wishes for part in _asking_for(wish))
        return self.folder / NOTES / name, ("\n\n".join(parts) + "\n").encode()

    def standing(self, name: str) -> set[str]:
        return self._marked(_MARKER, name)

    def removals(self, name: str) -> set[str]:
        return self._marked(_REMOVAL, name)

    def _marked(self, pattern: re.Pattern[str], name: str) -> set[str]:
        notes = (read_head(p, limits.DOCUMENT_BYTES) for p in (self.folder / NOTES).glob(OUR_NOTES))
        markers = (m for note in notes for m in pattern.findall(note.decode(errors="replace")))
        return {key for file, key in markers if file == name}


def _asking_for(wish: Wish) -> Iterator[str]:
    place = wish.file.partition("/")[2]
    if wish.headings:
        place += f', under "{" ".join(wish.headings[-1].split())}"'
    if wish.old and wish.old == wish.new:
        yield from (f"In {place}, keep this, but drop its repeat:", _quoted(wish.old))
    elif wish.old and wish.new:
        yield from (f"In {place}, replace this:", _quoted(wish.old), "with:", _quoted(wish.new))
    elif wish.old:
        yield from (f"In {place}, remove this entry:", _quoted(wish.old))
    elif wish.new:
        yield from (f"In {place}, add this entry:", _quoted(wish.new))
    if wish.old:
        yield f"<!-- memtend: {wish.file} {digest(wish.old)} -->"


def _quoted(text: str) -> str:
    """Quote every line, so that an entry cannot pass for a part of the request."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
