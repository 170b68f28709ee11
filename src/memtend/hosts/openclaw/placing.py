"""Move detail out of OpenClaw's workspace files into notes that its memory search finds."""

from pathlib import Path

from memtend.hosts.checkout import is_ignored, tracked
from memtend.hosts.plain_placing import PlainPlacing

_FOLDER = "memory"


class OpenClawPlacing(PlainPlacing):
    """A note is named in words, so a daily note, whose lines are cited, is never written to."""

    @property
    def folders(self) -> tuple[str, ...]:
        return (_FOLDER,)

    def folder_for(self, name: str) -> Path | None:
        root, path = self.host.root, self.host.documents[name].path
        if path.parent != root:  # it is about one of several users, and the search serves all
            return None
        if is_ignored(root, root / _FOLDER / "note.md"):
            return None if tracked([path]) else root / _FOLDER
        return None if is_ignored(root, path) else root / _FOLDER

    def reaches(self, path: Path, name: str) -> bool:
        return True  # a workspace serves one agent, which can open all that it knows of
