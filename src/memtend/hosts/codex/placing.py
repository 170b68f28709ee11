"""Move detail out of Codex's instruction files, but not out of the summary that it regenerates."""

from pathlib import Path

from memtend.hosts.plain_placing import PlainPlacing


class CodexPlacing(PlainPlacing):
    def folder_for(self, name: str) -> Path | None:
        is_regenerated = self.host.documents[name].role == "memory"
        return None if is_regenerated else super().folder_for(name)
