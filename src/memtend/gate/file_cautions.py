"""Warn of what a write of whole files does beside its entries: to notes, shape and loading."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from memtend.core.wording import listed
from memtend.gate.advice import HARMS
from memtend.gate.memo import Memo
from memtend.gate.repeats import NoteRepeatFinder
from memtend.gate.replay import Replayer
from memtend.gate.traits import Reader
from memtend.gate.writes import Effect, FileWrite, Piece
from memtend.hosts.contents import Contents
from memtend.judge.finding import excerpt
from memtend.judge.skills.faults import faults_in
from memtend.judge.structure import damage
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.diff import changed_lines
from memtend.text.front_matter import split_front_matter
from memtend.text.secrets.find import redact

_QUOTED = 3
_AT_HOME_IN_A_NOTE = ("dated", "status", "verbose")
_Found = Iterator[tuple[str, str]]
_OfText = Callable[[str, str, Sequence[None]], _Found]


class FileInspector:
    def __init__(self, replayer: Replayer, reader: Reader, memo: Memo) -> None:
        self._host, self._secrets = replayer.draft.host, replayer.secrets
        self._notes = NoteRepeatFinder(replayer.draft, reader, memo)

    def of_memory(
        self, effect: Effect, of_entries: Callable[[Effect], _Found], of_text: _OfText
    ) -> _Found:
        """Give the warnings `of_entries`, as far as they hold for each file, and add its own."""
        assert isinstance(effect.portable, FileWrite)
        notes = set()
        for step, file in zip(effect.portable.steps, effect.files, strict=True):
            is_document = self._host.is_document(step.path)
            if not is_document:
                notes.add(file.name)
            yield from self._around_entries(file, of_text, is_document=is_document)
            yield from self._of_loading(file)
        in_notes = [piece for piece in effect.pieces if piece.name.partition(" §")[0] in notes]
        loaded = (piece.after for piece in effect.pieces if piece.after and piece not in in_notes)
        flagged = {one for text in loaded for one in of_text(text, effect.target, ())}
        yield from (
            one for one in of_entries(effect) if one in flagged or one[0] not in _AT_HOME_IN_A_NOTE
        )
        leaving = [piece.before for piece in in_notes]
        for text in (piece.after for piece in in_notes if piece.after):
            yield from ((m.kind, m.message) for m in self._notes.matches(text, leaving))

    def of_skill(self, effect: Effect) -> _Found:
        """Warn of a skill's file that goes, or that the write leaves damaged."""
        for name, before, after in effect.files:
            is_main = name.endswith(f"/{SKILL_FILE}")
            if after is None:
                yield "deletes", "It takes the skill away." if is_main else f"It deletes {name}."
            elif name.endswith(".md"):
                for _, harm in damage(before or "", after):
                    yield "structure", f"It {redact(harm, self._secrets)}."
            if is_main and after:
                had = faults_in(before, self._secrets) if before else []
                old = {fault.message for fault in had}
                new = (f for f in faults_in(after, self._secrets) if f.message not in old)
                yield from (("structure", fault.message) for fault in new)

    def _around_entries(self, file: Piece, of_text: _OfText, *, is_document: bool) -> _Found:
        """Warn of harm in the new lines that are no entries, and of changes to the file's shape."""
        before, after = self._parsed(file.name, file.before), self._parsed(file.name, file.after)
        removed, added = changed_lines(before.structure, after.structure)
        if text := "\n".join(added).strip():
            yield from (found for found in of_text(text, file.name, ()) if found[0] in HARMS)
        if file.after is None:
            yield "deletes", f"It deletes {file.name}."
        elif is_document and any(line.strip() for line in removed):
            yield "structure", f"It removes or changes lines of {file.name} that are no entries."
        elif is_document and file.before and _head(file.before) != _head(file.after):
            yield "structure", f"It changes the front matter, which may say when {file.name} loads."
        elif before.entries != after.entries and sorted(before.entries) == sorted(after.entries):
            yield "structure", f"It puts the entries of {file.name} in another order."

    def _of_loading(self, file: Piece) -> _Found:
        """Name the entries that the agent would no longer be shown, the write's own or others."""
        if (name := file.name) not in self._host.documents or file.after is None:
            return
        before, after = self._parsed(name, file.before), self._parsed(name, file.after)
        if why_not := self._host.loading(name, after).why_not:
            yield "unloaded", f"{name} would not load. {why_not.reason} {why_not.mend}"
        elif lost := self._hidden(name, after) - self._hidden(name, before):
            quoted = listed([excerpt(redact(text, self._secrets)) for text in lost], _QUOTED)
            yield "unloaded", f"It would put past the cap of {name}: {quoted}. A trim makes room."
        elif starved := list(self._starved(name, before, after)):
            others = listed(starved, _QUOTED)
            yield "unloaded", f"It shares a cap with {others}, of which less would then load."

    def _starved(self, name: str, before: Contents, after: Contents) -> Iterator[str]:
        """Name the documents in folders below this one whose shared cap its growth would pass."""
        host, folder = self._host, self._host.documents[name].reach.folder
        old, new = (host.loading(name, version).tightest for version in (before, after))
        if not (old and new and new.used > old.used):
            return
        for other, document in host.documents.items():
            if document.reach.folder and folder in document.reach.folder.parents:
                gauges = host.loading(other, host.read(other)).gauges
                growth = new.used - old.used
                if any(name in g.shared_by and g.used + growth > g.cap for g in gauges):
                    yield other

    def _hidden(self, name: str, contents: Contents) -> Counter[str]:
        return Counter(contents.entries[at] for at in self._host.loading(name, contents).hidden)

    def _parsed(self, name: str, text: str | None) -> Contents:
        return self._host.parse(name, None if text is None else text.encode())


def _head(text: str) -> str:
    return split_front_matter(text).head
