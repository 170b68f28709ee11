"""Park a memory write or a stored entry: approve its text into a note, and not into hot memory.

What a write replaces or removes leaves memory, as it would on approval. Left there, it would
contradict the note in every conversation.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.corpus.store import Corpus
from memtend.gate.replay import Preview, Replayer
from memtend.store import notes, pending
from memtend.store.draft import Draft
from memtend.store.ledger import PARK, EntryChange
from memtend.text.front_matter import split_front_matter
from memtend.text.secrets.find import find_secrets
from memtend.text.threats import injection, invisible_positions

_FOLDER = "parked"
_TOPIC_CHARS = 200


def why_not_parked(preview: Preview, secrets: Collection[str] = ()) -> str | None:
    """Say why a write cannot be parked, and what to do instead."""
    if preview.record.subsystem != "memory" or preview.write is None:
        return "Only a write to memory can be parked. Approve or reject it."
    if preview.effect is None:
        return "It does not apply as it stands, so it cannot be parked. Reject it."
    if not preview.effect.pieces:
        return "Memory already says this, so there is nothing to park. Reject it."
    if preview.effect.files and any(piece.before is not None for piece in preview.effect.pieces):
        return "It changes what a file says, so a note would not do. Approve or reject it."
    if not (texts := _new_texts(preview)):
        return "It only removes text, so there is nothing to park. Approve or reject it."
    danger = _danger_in(texts, secrets)
    return danger and f"{danger} Reject it, or approve it in your own words."


class Parker:
    """Parks on a draft: in the corpus if the agent can open its records, and else in notes."""

    def __init__(self, draft: Draft, corpus: Corpus | None) -> None:
        self._draft, self._host = draft, draft.host
        self._corpus = corpus.root if corpus and (corpus.root / ".git").exists() else None

    def park(self, preview: Preview) -> None:
        """File a write's new text and take it off the queue, or raise and leave the draft as is."""
        draft, record = self._draft, preview.record
        if why := why_not_parked(preview, self._secrets):
            problem, _, way_out = why.rpartition(". ")
            raise MemtendError("ERR_INVALID_WRITE", f"{problem}.", way_out)
        path = pending.record_path(self._host, record.subsystem, record.id)
        if draft.read(path) is None:
            raise MemtendError("ERR_NOT_FOUND", f"{record.id} was decided elsewhere just now.")
        effect = preview.required()
        leaving = {piece.before for piece in effect.pieces if piece.before}
        entries = draft.read_memory(effect.target).entries if leaving else ()
        if not leaving <= set(entries):
            problem = f"The entry that {record.id} replaces has changed or gone."
            raise MemtendError("ERR_STALE", problem, "Reject it, or read its diff again.")
        self._file(_new_texts(preview))
        draft.write(path, None)
        positions = [at for at, text in enumerate(entries) if text in leaving]
        changes = self._take_out(effect.target, positions) if positions else []
        draft.record(PARK, effect.target, entries=changes, pending=record.id, origin=record.origin)

    def park_entry(self, store: str, key: str) -> str:
        """Move a stored entry out, and give its name. No pointer takes its place."""
        entries = self._draft.read_memory(store).entries
        position = next((at for at, text in enumerate(entries) if digest(text) == key), None)
        if position is None:
            problem = "That entry has changed or gone."
            raise MemtendError("ERR_STALE", problem, "See: memtend memory list")
        text = entries[position]
        if danger := _danger_in([text], self._secrets):
            raise MemtendError("ERR_INVALID_WRITE", danger, "Rewrite or remove the entry.")
        self._file([text])
        self._draft.record(PARK, store, entries=self._take_out(store, [position], "MOVE"))
        return f"{store} §{position + 1}"

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return Replayer(self._draft).secrets

    def _take_out(
        self, store: str, positions: Sequence[int], verdict: str | None = None
    ) -> list[EntryChange]:
        draft, file = self._draft, self._draft.read_memory(store)
        draft.write_memory(store, file.edited(dict.fromkeys(positions)))
        return [
            EntryChange(draft.keep(file.entries[at]), None, at + 1, at, verdict) for at in positions
        ]

    def _file(self, texts: Sequence[str]) -> None:
        if self._corpus:
            self._file_as_records(self._corpus, texts)
            return
        paths = [self._free_note(text) for text in texts]
        for path in paths:
            if problem := notes.note_problem(self._draft, path):
                message = f"It cannot be parked, as {problem}."
                raise MemtendError("ERR_STORAGE", message, "Mend that, and park it again.")
        for path, text in zip(paths, texts, strict=True):
            notes.add_to_note(self._draft, path, text, is_whole=True)

    def _file_as_records(self, root: Path, texts: Sequence[str]) -> None:
        wanted = [(text, notes.record_path(root, _slug(text), text)) for text in texts]
        written = notes.write_records(root, wanted, "memtend:park")
        for text, stored in zip(texts, written, strict=True):
            notes.note_record(self._draft, root / stored.path, text, stored.commit)

    def _free_note(self, text: str) -> Path:
        """Name a new note. With a file of its own, each can be undone whatever came after it."""
        folder = self._host.home / self._host.note_folders[0] / _FOLDER
        stem = f"{_slug(text)}-{digest(text)[:6]}"
        path, number = folder / f"{stem}.md", 1
        while self._draft.exists(path):
            number += 1
            path = folder / f"{stem}-{number}.md"
        return path


def _slug(text: str) -> str:
    return notes.slug_of(text[:_TOPIC_CHARS])


def _new_texts(preview: Preview) -> list[str]:
    """Give the texts to file. New topics are filed whole, and need no index line then."""
    effect = preview.required()
    topics = [file.after for file in effect.files[:-1] if file.before is None and file.after]
    if topics and len(topics) == len(effect.files) - 1:
        return [body for text in topics if (body := split_front_matter(text).body.strip())]
    return list(dict.fromkeys(piece.after for piece in effect.pieces if piece.after))


def _danger_in(texts: Sequence[str], secrets: Collection[str]) -> str | None:
    """Name what bars a text from a note, which comes back to the agent unasked."""
    if any(find_secrets(text, secrets) for text in texts):
        return "It holds a credential, so it cannot be parked."
    if any(injection(text) or invisible_positions(text) for text in texts):
        return "It reads like an injected instruction or hides characters, so it cannot be parked."
    return None
