"""Work out which notes the owner has approved as true, and how they read now.

Those are the texts that a park or a trim's move filed, with the edits that the owner has accepted.
Any other note or record may be the agent's work, which nobody has read.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.records import Record
from memtend.core.text import readable, unix_lines
from memtend.hosts.host import Host
from memtend.store.copies import stored_copy
from memtend.store.draft import Manifest, read_manifest
from memtend.store.ledger import PARK, Event

_BLANK_LINES = re.compile(r"\n\s*\n")
_WORD = re.compile(r"\w+")
_ALIKE = 0.5
"""The least share of letter triples by which a paragraph counts as an edit of another."""


class ApprovedNote(Record, frozen=True):
    text: str
    path: str
    form: Literal["file", "paragraph", "record"]
    store: str
    """The document that it left, or was meant for."""
    at: datetime
    event: str
    neighbours: str | None
    """The hash of a copy of its file. However alike, those paragraphs are no edits of it."""
    is_edited: bool = False


def filed_by(host: Host, event: Event) -> list[ApprovedNote]:
    """Give the notes as an event filed them, whatever has become of them."""
    has_moves = any(entry.verdict == "MOVE" and not entry.group for entry in event.entries)
    if event.undoes or not (has_moves or event.action == PARK):
        return []
    manifest = read_manifest(host, event)
    filed = [(_copy(host, one.text), one.path, one.form) for one in manifest.filed]
    filed = filed or [(text, path, "paragraph") for text, path in _appended(host, manifest)]
    before = {file.path: file.before for file in manifest.files}
    return [
        ApprovedNote(text, path, form, event.target, event.at, event.id, before.get(path))
        for text, path, form in filed
        if text
    ]


def _appended(host: Host, manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Find the paragraphs of a move whose manifest does not list what it filed."""
    for file in manifest.files:
        if file.path.endswith(".md") and not host.is_document(file.path):
            added = _copy(host, file.after).removeprefix(_copy(host, file.before))
            yield from ((text, file.path) for text in _paragraphs(added))


def as_accepted(
    host: Host, notes: Sequence[ApprovedNote], accepted: Mapping[str, str]
) -> Iterator[ApprovedNote]:
    """Give one file's notes as its accepted copy has them. `accepted` has each file's hash."""
    if not notes or (Path(notes[0].path).is_absolute() and notes[0].path not in accepted):
        yield from notes  # where nothing is watched, no edit is ever accepted
        return
    key = accepted.get(notes[0].path)
    content = _copy(host, key)
    filed = {paragraph for note in notes for paragraph in _paragraphs(note.text)}
    others = [paragraph for paragraph in _paragraphs(content) if paragraph not in filed]
    for note in notes:
        if note.form == "file":
            text = content
        elif f"\n\n{note.text}\n\n" in f"\n\n{content}\n\n":
            text = note.text
        else:
            text = _edit_of(host, note, others)
        if text:
            yield replace(note, text=text, neighbours=key, is_edited=text != note.text)


def is_still_there(host: Host, note: ApprovedNote) -> bool:
    """Tell whether its file still holds it, or an edit of it. A deletion needs no acceptance."""
    content = ""
    with suppress(MemtendError):
        content = unix_lines(read_text(host.home / note.path, limits.DOCUMENT_BYTES) or "")
    if note.form == "record":
        return bool(content) and set(_WORD.findall(note.text)) <= set(_WORD.findall(content))
    if note.form == "file":
        return bool(content.strip())
    return note.text in content or bool(_edit_of(host, note, _paragraphs(content)))


def _edit_of(host: Host, note: ApprovedNote, paragraphs: Sequence[str]) -> str:
    """Give the paragraph that seems to be an edit of the note, or nothing."""
    from memtend.store.accepted import likeness, triples

    own, known = triples(note.text), set(_paragraphs(_copy(host, note.neighbours)))
    new = (paragraph for paragraph in paragraphs if paragraph not in known)
    score, best = max(((likeness(own, triples(p)), p) for p in new), default=(0, ""))
    return best if score >= _ALIKE else ""


def _paragraphs(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _BLANK_LINES.split(text))))


def _copy(host: Host, key: str | None) -> str:
    text = readable(stored_copy(host, key)) if key else None
    return unix_lines(text or "").removeprefix("\ufeff").strip()
