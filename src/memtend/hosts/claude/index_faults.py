"""Find the index's links that lead nowhere, and the topic files that it omits."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from memtend.hosts.claude.front_matter import fields_of
from memtend.hosts.claude.index import LINK, links_in
from memtend.hosts.claude.places import INDEX
from memtend.hosts.claude.sent import as_sent, read_source
from memtend.hosts.file_host import FileHost
from memtend.hosts.loading import Fault
from memtend.hosts.notes import note_files
from memtend.text.markdown import without_code

_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]++)")
_INDEX_LINE = re.compile(r"^ *+[-*] \[.*", re.MULTILINE)
_SET_ASIDE = ("archive", "archived", "logs", "parked")


def index_faults(host: FileHost, index: Path) -> Iterator[Fault]:
    folder = index.parent
    if INDEX in host.documents:
        contents = host.read(INDEX)
        for number, text in enumerate((contents.structure, *contents.entries)):
            for link in dict.fromkeys(links_in(without_code(text) if "\n" in text else text)):
                if link.lower().endswith(".md") and not _file_at(link, [folder, host.root]):
                    reason = f"It links to {link}, which does not exist."
                    yield Fault(INDEX, number, "broken_link", reason)
    topics = [path for path in note_files(host) if path.is_relative_to(folder)]
    for topic in _omitted(folder, as_sent(read_source(index) or "").text, topics):
        reason = (
            f"{INDEX} has no line for it, so the agent is not told of it. Add one, or delete it."
        )
        yield Fault(host.name_for(topic), 0, "orphan", reason)


def _file_at(link: str, folders: Sequence[Path]) -> Path | None:
    """Find the file that a link leads to, from the first of these folders that has it."""
    spellings = [os.path.expanduser(name) for name in (link, unquote(link)) if "\0" not in name]
    paths = (folder / spelling for folder in folders for spelling in spellings)
    return next((Path(os.path.realpath(path)) for path in paths if os.path.exists(path)), None)


def _omitted(folder: Path, index: str, topics: Sequence[Path]) -> Iterator[Path]:
    """Pick the topics that the index does not name in any way, nor a further index that it does."""
    linked = _linked(folder, index)
    prose = LINK.sub("]", index)
    wiki_names = {name.strip().removesuffix(".md") for name in _WIKI_LINK.findall(prose)}
    for topic in topics:
        inner = topic.relative_to(folder)
        if _is_set_aside(folder, inner) or Path(os.path.realpath(topic)) in linked:
            continue
        folders = [parent for parent in inner.parents if parent.name]
        if any(Path(os.path.realpath(folder / parent)) in linked for parent in folders):
            continue
        if any(_names(prose, name) for name in (inner.name, *(f"{f.name}/" for f in folders))):
            continue
        if not (wiki_names and wiki_names & {topic.stem, _own_name(topic)}):
            yield topic


def _linked(folder: Path, index: str) -> set[Path]:
    """Follow the links of the index, and from there those that stand in lines like an index's."""
    found: set[Path] = set()
    waiting = [(folder, index)]
    while waiting:
        start, text = waiting.pop()
        files = set(filter(None, (_file_at(link, [start]) for link in links_in(text)))) - found
        found |= files
        for file in files:
            if file.suffix == ".md" and file.is_relative_to(os.path.realpath(folder)):
                lines = _INDEX_LINE.findall(as_sent(read_source(file) or "").text)
                waiting.append((file.parent, "\n".join(lines)))
    return found


def _is_set_aside(folder: Path, inner: Path) -> bool:
    """Tell whether a file is hidden, put away on purpose, or in a folder with its own index."""
    top, *below = inner.parts
    if any(part.startswith(".") for part in inner.parts):
        return True
    return bool(below) and (top.strip("_").lower() in _SET_ASIDE or (folder / top / INDEX).exists())


def _names(text: str, name: str) -> bool:
    whole = rf"(?<![A-Za-z0-9_.-]){re.escape(name)}(?![A-Za-z0-9_])"
    return name in text and re.search(whole, text) is not None


def _own_name(topic: Path) -> str:
    return str((fields_of(read_source(topic) or "") or {}).get("name"))
