"""Gather the entries that move out of one section into one note, with one pointer for all.

This is how detail moves on a host that has a `placing`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, dropwhile, islice, takewhile, zip_longest
from pathlib import Path

from msgspec.structs import replace

from memtend.hosts.contents import Contents
from memtend.hosts.host import Host
from memtend.hosts.placing import Topic
from memtend.store.notes import slug_of
from memtend.text.terms import is_function_word
from memtend.trim.entry import Entry
from memtend.trim.proposal import Item
from memtend.trim.snapshot import Snapshot

_GENERAL = "Details"
# On a disk that ignores case, the agent would take a note of such a name for one of its own files.
_RESERVED = {"agents", "claude", "memory", "skill"}
_NUMBER = re.compile(r"-\d+$")
_NOT_PLAIN = re.compile(r"[^\w ./+-]+")
_TITLE_CHARS = 60
_SUMMARY_CHARS = 100
_KEYWORD_CHARS = 30
_LEAD_WORDS = 2
_MOVED_PER_SUMMARY_CHAR = 6

Section = tuple[tuple[str, ...], str, str]
"""An entry's place, the paragraph that leads its list, and the note that it is meant for."""


def section_name(snapshot: Snapshot, entry: Entry) -> str:
    """Name an entry's section. The title of the whole document says nothing of it."""
    entries, headings = snapshot.entries_of[entry.store], entry.place[1:]
    if len(headings) == 1 and entries[0].place[1:2] == entries[-1].place[1:2] == headings:
        return _GENERAL
    return (headings and _plain(headings[-1])[:_TITLE_CHARS].strip()) or _GENERAL


def section_of(snapshot: Snapshot, entry: Entry, item: Item) -> Section:
    introduction = snapshot.files[entry.store].introduction(entry.index - 1)
    meant = _NUMBER.sub("", str(item.destination).removesuffix(".md"))
    return entry.place, introduction, meant


def with_topics(snapshot: Snapshot, verdicts: Mapping[Entry, Item]) -> dict[Entry, Item]:
    """Give the moves among these verdicts, each with its note, pointer and the note's opening."""
    host, placing = snapshot.host, snapshot.host.placing
    if placing is None:
        return {}
    sections: defaultdict[Section, list[Entry]] = defaultdict(list)
    for entry, item in verdicts.items():
        if item.moves_out:
            sections[section_of(snapshot, entry, item)].append(entry)
    notes = {reference.path: reference.text for reference in snapshot.references}
    taken: set[Path] = set()
    placed = {}
    for (place, introduction, meant), entries in sections.items():
        store, stem = place[0], host.home / meant
        origin = snapshot.redact(_origin(place, introduction))
        # Only a note that took detail from this very section is added to.
        path = next(
            path
            for path in _names(stem)
            if path not in taken
            and (not os.path.lexists(path) or origin in notes.get(path, "").splitlines())
        )
        taken.add(path)
        title = section_name(snapshot, entries[0])
        if slug_of(title) != stem.name:
            title = stem.name.replace("-", " ").capitalize()
        topic = Topic(path, title, _summary(entries, title))
        opening = f"{placing.opening(store, topic)}\n\n{origin}"
        pointer, name = placing.pointer(store, topic), host.name_of(path)
        for entry in entries:
            item = verdicts[entry]
            retrieval = item.retrieval.replace(str(item.destination), name, 1)
            placed[entry] = replace(
                item, destination=name, retrieval=retrieval, pointer=pointer, opening=opening
            )
    return placed


def new_pointers(
    host: Host, store: str, file: Contents, edits: Mapping[int, Item]
) -> dict[int, str]:
    """Give the pointers that these edits add, by the position of the entry that each follows."""
    moves = {position: item for position, item in sorted(edits.items()) if item.pointer}
    if not moves or host.placing is None:
        return {}
    texts = (edits[at].replacement if at in edits else text for at, text in enumerate(file.entries))
    listed = host.placing.targets(store, filter(None, texts))
    pointers = {}
    for position, item in moves.items():
        if (note := host.home / str(item.destination)) not in listed:
            listed.add(note)
            pointers[position] = str(item.pointer)
    return pointers


def with_edits(host: Host, store: str, file: Contents, edits: Mapping[int, Item]) -> Contents:
    """Lay edits over a document. The first entry that moves to a note leaves the pointer."""
    places = {position: position for position in edits}
    for position, pointer in new_pointers(host, store, file, edits).items():
        earlier, file = file.entries, file.inserted(places[position] + 1, pointer)
        # A host may keep a new entry out of a section that is its own.
        landed = next(at for at, (a, b) in enumerate(zip_longest(earlier, file.entries)) if a != b)
        places = {old: at + 1 if at >= landed else at for old, at in places.items()}
    return file.edited({places[position]: item.replacement for position, item in edits.items()})


def _names(stem: Path) -> Iterator[Path]:
    if stem.name not in _RESERVED:
        yield stem.with_name(f"{stem.name}.md")
    yield from (stem.with_name(f"{stem.name}-{number}.md") for number in count(2))


def _origin(place: Sequence[str], introduction: str) -> str:
    """Say where a note's entries stood, as that is a part of their meaning."""
    return " ".join(f"From {' › '.join(place)}: {introduction}".split())


def _summary(entries: Sequence[Entry], title: str) -> str:
    """List what the entries are about, so that the agent can tell when to look."""
    moved = sum(len(entry.text) for entry in entries)
    room = min(_SUMMARY_CHARS, max(_KEYWORD_CHARS, moved // _MOVED_PER_SUMMARY_CHAR))
    chosen: list[str] = []
    known = set(title.lower().split())
    news = (" ".join(w for w in _keyword(e).split() if w.lower() not in known) for e in entries)
    for keyword in dict.fromkeys(filter(None, news)):
        room -= len(keyword) + len(", ")
        if room < 0 and chosen:
            return ", ".join([*chosen, "…"])
        chosen.append(keyword)
    return ", ".join(chosen)


def _keyword(entry: Entry) -> str:
    """Give an entry's label, or else the words that it starts with."""
    label = _plain(entry.body.label.text)
    if label and len(label) <= _KEYWORD_CHARS:
        return label
    words = dropwhile(_is_minor, _plain(entry.body.text).split())
    subject = islice(takewhile(lambda word: not _is_minor(word), words), _LEAD_WORDS)
    return " ".join(subject)[:_KEYWORD_CHARS].strip(" .")


def _is_minor(word: str) -> bool:
    return "/" in word or is_function_word(word.lower())


def _plain(text: str) -> str:
    """Leave out all that Markdown or the agent could read as a link, an import or a marker."""
    return " ".join(_NOT_PLAIN.sub(" ", text).split()).strip(" .+-")
