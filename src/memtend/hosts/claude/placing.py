"""Move detail out of Claude Code's index into topic files, and out of its instructions."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from memtend.core.patterns import lazy_pattern
from memtend.hosts.claude.index import index_line, links_in
from memtend.hosts.placing import Topic
from memtend.hosts.plain_placing import PlainPlacing

_WIKI_LINK = lazy_pattern(r"\[\[([^\[\]|#\n]{1,200})")
_FILE_NAME = lazy_pattern(r"(?<![\w./-])[\w./-]{1,200}\.md\b")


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
        return index_line(topic.title, topic.path.name, topic.summary or topic.title)

    def targets(self, name: str, entries: Iterable[str]) -> set[Path]:
        from memtend.hosts.claude.imports import imports_in

        texts, folder = list(entries), self.host.documents[name].path.parent
        if not self._is_index(name):
            imports = (one for text in texts for one in imports_in(text) if one.is_read)
            return super().targets(name, texts) | {one.target(folder) for one in imports}
        # An index that only names a topic, with no link, still tells the agent of it.
        text = "\n".join(texts)
        links = [unquote(link) for entry in texts for link in links_in(entry)]
        links += (f"{title.strip().removesuffix('.md')}.md" for title in _WIKI_LINK.findall(text))
        named = (folder / file for file in _FILE_NAME.findall(text))
        paths = [*(folder / link for link in links), *filter(os.path.isfile, named)]
        return {Path(os.path.normpath(path)) for path in paths}

    def reaches(self, path: Path, name: str) -> bool:
        return self._is_index(name) or super().reaches(path, name)

    def is_for_this_project(self, path: Path) -> bool:
        documents = self.host.documents
        folders = (documents[name].path.parent for name in filter(self._is_index, documents))
        return any(map(path.is_relative_to, folders)) or super().is_for_this_project(path)

    def _is_index(self, name: str) -> bool:
        return self.host.documents[name].role == "index"
