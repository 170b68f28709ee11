"""File text that leaves hot memory: in a note, or as a record of the corpus."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, PRIVATE_FOLDER
from memtend.core.text import decode, digest, encoding_of, unix_lines
from memtend.hosts.notes import is_note
from memtend.judge.passage import Passage, Statement
from memtend.store.draft import Draft, Filed
from memtend.text.search.terms import is_unspaced

if TYPE_CHECKING:
    from memtend.corpus.writing import Stored

_CORPUS_FOLDER = "resources/notes"
_SLUG_CHARS = 20
_TITLE_CHARS = 72


def slug_of(topic: str) -> str:
    """Make a file's name of letters and dashes only, so that no text can steer it elsewhere."""
    words = [word for word in Passage(topic).words if word.isalpha() and Passage(word).terms]
    slug = words[0][: 6 if is_unspaced(words[0]) else _SLUG_CHARS] if words else "details"
    if len(words) > 1 and len(slug) + len(words[1]) < _SLUG_CHARS:
        slug += f"-{words[1]}"
    try:
        os.fsencode(slug)
    except UnicodeEncodeError:  # a locale such as Latin-1 cannot name it
        return "details"
    return slug


def record_path(corpus: Path, slug: str, text: str) -> Path:
    """Name a record. One is never appended to, so each text gets a name of its own."""
    return corpus / _CORPUS_FOLDER / f"{slug}-{digest(text)[:4]}.html"


def note_problem(draft: Draft, path: Path) -> str | None:
    """Say why nothing can be added to a note, if nothing can."""
    try:
        data = draft.read(path, limits.DOCUMENT_BYTES) or b""
        decode(data, path)
    except MemtendError as error:
        return f"its destination cannot be used: {error.message.rstrip('.')}"
    if not encoding_of(data).startswith("utf-8"):
        return f"its destination {path} is not UTF-8"
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    host = draft.host
    may_make_folder = path.is_relative_to(host.home) or is_note(host, host.name_of(path))
    if not os.access(folder, os.W_OK) or (folder != path.parent.resolve() and not may_make_folder):
        return f"its destination {path} cannot be written"
    return None


def add_to_note(
    draft: Draft,
    path: Path,
    text: str,
    *,
    is_whole: bool = False,
    opening: str | None = None,
    pointer: str | None = None,
    like: Path | None = None,
) -> None:
    """Add a paragraph to a note, unless it has that one. `is_whole` if it is the only one.

    A new note starts with `opening`, and can be read by whoever can read the file `like`.
    """
    data = draft.read(path) or b""
    if f"\n\n{text}\n" not in f"\n\n{unix_lines(decode(data, path))}":
        gap = "" if not data else "\n" if data.endswith(b"\n") else "\n\n"
        start = f"{opening}\n\n" if opening and not data else gap
        line_end = "\r\n" if b"\r\n" in data else "\n"
        mode = (like and draft.mode(like)) or PRIVATE_FILE
        if like:
            make_folders_for(draft, path, mode)
        draft.write(path, data + f"{start}{text}\n".replace("\n", line_end).encode(), mode)
    filed = Filed(
        draft.host.name_of(path),
        str(draft.keep(text)),
        "file" if is_whole else "paragraph",
        opening=draft.keep(opening),
        pointer=draft.keep(pointer),
    )
    draft.note_filed(filed)


def make_folders_for(draft: Draft, path: Path, file_mode: int) -> None:
    """Make the folders that a new file lacks, open to whoever can read it. Undo removes them."""
    mode = file_mode | PRIVATE_FOLDER | (file_mode & 0o044) >> 2
    for folder in takewhile(lambda folder: not folder.exists(), path.parents):
        draft.change_folder(folder, mode, is_made=True)


def write_records(root: Path, texts: Sequence[tuple[str, Path]], author: str) -> "list[Stored]":
    """Write texts to the corpus. Call it before memory changes, so that a crash loses nothing."""
    from memtend.corpus.compose import NewMemory, article_of
    from memtend.corpus.messages import cut
    from memtend.corpus.writing import write

    records = []
    for text, path in texts:
        parsed = Statement(text)
        first = parsed.clauses[0].text + parsed.clauses[0].ending if parsed.clauses else ""
        claim = parsed.label.text + first
        if not claim.strip() or not text.startswith(claim):
            claim = text.partition("\n")[0]
        title = cut(" ".join(claim.split()).rstrip(".;"), _TITLE_CHARS)
        article = article_of(claim, text[len(claim) :].split("\n"))
        new = NewMemory(title, article, tags=["notes"], author=author)
        records.append((new, path.relative_to(root).as_posix()))
    return write(root, records)


def note_record(draft: Draft, path: Path, text: str, commit: str | None = None) -> None:
    """Note that a record holds this text. An undo of the event takes back the `commit`."""
    draft.note_filed(Filed(path.as_posix(), str(draft.keep(text)), "record", commit))
