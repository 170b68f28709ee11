"""Move detail out of Claude Code's index into topic files, and out of its instructions."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from memtend.core.patterns import lazy_pattern
from memtend.hosts.placing import Topic
from memtend.hosts.plain_placing import PlainPlacing

_CODE_SPAN = lazy_pattern(r"`[^`]*+`")
_IMPORT = lazy_pattern(r"(?<!\S)@([^\s#]{1,300})")


class ClaudePlacing(PlainPlacing):
    def folder_for(self, name: str) -> Path | None:
        if self._is_index(name):
            return self.host.documents[name].path.parent
        return super().folder_for(name)

    def opening(self, name: str, topic: Topic) -> str:
        if not self._is_index(name):
            return super().opening(name, topic)
        # A JSON string is a YAML string, whatever it holds.
        description = json.dumps(topic.summary or topic.title, ensure_ascii=False)
        fields = f"name: {topic.path.stem}\ndescription: {description}"
        return f"---\n{fields}\nmetadata:\n  type: reference\n---"

    def pointer(self, name: str, topic: Topic) -> str:
        if not self._is_index(name):
            return super().pointer(name, topic)
        return f"[{topic.title}]({topic.path.name}) — {topic.summary or topic.title}"

    def targets(self, name: str, entries: Iterable[str]) -> set[Path]:
        entries, folder = list(entries), self.host.documents[name].path.parent
        prose = "" if self._is_index(name) else "\n".join(_CODE_SPAN.sub(" ", e) for e in entries)
        imports = (folder / os.path.expanduser(path) for path in _IMPORT.findall(prose))
        return super().targets(name, entries) | {Path(os.path.normpath(p)) for p in imports}

    def reaches(self, path: Path, name: str) -> bool:
        return self._is_index(name) or super().reaches(path, name)

    def is_for_this_project(self, path: Path) -> bool:
        documents = self.host.documents
        folders = (documents[name].path.parent for name in filter(self._is_index, documents))
        return any(map(path.is_relative_to, folders)) or super().is_for_this_project(path)

    def _is_index(self, name: str) -> bool:
        return self.host.documents[name].role == "index"
