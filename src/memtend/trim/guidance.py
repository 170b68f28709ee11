"""The routing guidance: what belongs in memory, and what elsewhere."""

from dataclasses import dataclass
from pathlib import Path

from memtend.core import limits
from memtend.core.files import read_text
from memtend.trim.snapshot import Snapshot

_SKILL = "harness-self-maintenance"


@dataclass(frozen=True)
class Guidance:
    source: str
    text: str


def load_guidance(snapshot: Snapshot) -> Guidance:
    """The profile's own, if it has any, else ours."""
    for skill in snapshot.skills:
        if _SKILL in (skill.name, skill.path.parent.name):
            path = skill.path.parent / "references" / "memory-routing.md"
            if text := (read_text(path, limits.DOCUMENT_BYTES) or "").strip():
                return Guidance(snapshot.host.name_of(path), text)
    return Guidance("built-in", Path(__file__).with_name("routing.md").read_text(encoding="utf-8"))
