"""Read, audit and write the agent's memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from memtend.client import Area
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.gate.writes import MemoryWrite, Operation, Target
from memtend.hosts.staged import FOREGROUND, safe_label
from memtend.trim.entry import entry_name
from memtend.trim.snapshot import read_live_memory, take_snapshot

if TYPE_CHECKING:
    from memtend.gate.submit import Ask
    from memtend.review.outcomes import WriteOutcome
    from memtend.trim.split import Split

__all__ = ["MemoryWrite", "Operation", "Target", "entry_name", "safe_label"]

_GUIDANCE_CHARS = 5000


class Contents(NamedTuple):
    chars: dict[str, int]
    """The size of each document, by its name."""
    entries: list[r.Entry]


class MemoryArea(Area):
    def read(self, document: str | None = None) -> Contents:
        """Give the numbered entries of every document, or of the one so named in any case."""
        live = read_live_memory(self._host)
        names = [
            name for name in live.files if document is None or document.lower() == name.lower()
        ]
        if document is not None and not names:
            problem = f"There is no document {safe_label(document)!r}."
            raise MemtendError("ERR_INVALID_FLAG", problem, f"Choose from: {', '.join(live.files)}")
        entries = [entry for entry in live.entries if entry.store in names]
        return Contents({name: live.files[name].chars for name in names}, entries)

    def ceiling(self, document: str) -> int | None:
        """Give the most characters that it may hold, unless the settings are unreadable."""
        config = self._host.settings()
        return None if config.error else config.ceiling(document)

    def audit(self) -> r.Audited:
        """Flag rot, save the report, and count what waits."""
        from memtend.review.status import audit_with_queue

        return audit_with_queue(self._host, self._client.now, self._client.repo)

    def examine(self) -> tuple[r.Audit, str]:
        """Give an audit that is not saved, and the guidance on what belongs where."""
        from memtend.trim.audit import examine
        from memtend.trim.snapshot import load_guidance

        snapshot = take_snapshot(self._host, self._client.now)
        return examine(snapshot), snapshot.redact(load_guidance(snapshot).text)[:_GUIDANCE_CHARS]

    def write(
        self, write: MemoryWrite, origin: str = FOREGROUND, ask: Ask | None = None
    ) -> r.Submitted:
        """Send a write through the gate. `ask` lets a person who is at hand decide it at once."""
        from memtend.gate.submit import submit

        return submit(self._client.open(may_be_empty=True), write, origin, ask)

    def split(self, expect: str | None = None) -> Split:
        """Preview splitting a Markdown list into entries. With the preview's digest, do it."""
        from memtend.trim.split import split_documents

        return split_documents(self._host, expect)

    def outcomes(self, id_: str = "", offset: int = 0, limit: int = 20) -> list[WriteOutcome]:
        """Say what became of staged writes: those that wait, then those that were decided."""
        from memtend.review.outcomes import write_outcomes

        return write_outcomes(self._host, id_, offset, limit)
