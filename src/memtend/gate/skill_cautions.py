"""Warn of the faults that a write brings to a skill, and of what a delete leaves behind."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.core.text import digest, printable
from memtend.core.wording import counted, listed
from memtend.gate.memo import Warnings
from memtend.gate.replay import Replayer
from memtend.gate.writes import Effect, Piece, SkillWrite, write_of
from memtend.hosts.library import Entry
from memtend.hosts.skills.catalog import describe_text, read_catalog
from memtend.hosts.skills.dependants import Dependants, spellings
from memtend.hosts.skills.files import DEAD_LINK, SkillFiles, text_in
from memtend.hosts.skills.folders import ASSET_FOLDERS
from memtend.judge.skills.descriptions import Descriptions
from memtend.judge.skills.faults import faults_in, quoting_without
from memtend.judge.skills.links import links_in, unmentioned
from memtend.judge.skills.mentions import Names, find_mentions, is_of_the_past
from memtend.judge.structure import damage
from memtend.store import pending
from memtend.store.judged import Judged
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.front_matter import split_front_matter
from memtend.text.secrets.find import redact

if TYPE_CHECKING:
    from memtend.judge.skills.overlap import CopyFinder

_LISTED = 8
_QUOTED = 3
_NOT_OF_SHAPE = ("too_long", "broken_claim")
_Found = Iterator[tuple[str, str]]


class SkillInspector:
    """Holds a write against the library, and against the other writes that wait.

    An agent builds a skill in several writes, so a file that a later one adds is not missing.
    """

    def __init__(
        self, replayer: Replayer, judged: Judged[Warnings], queue: Sequence[SkillWrite] | None
    ) -> None:
        self._replayer, self._judged, self._queue = replayer, judged, queue
        self._host = replayer.draft.host
        self._library = self._host.library

    def of_change(self, write: SkillWrite, effect: Effect, write_digest: str) -> _Found:
        main = effect.skill_file
        yield from self._judged.recall(
            ("skill", effect.target, write_digest), lambda: list(self._of_texts(effect))
        )
        if main and main.after:
            yield from self._judged.recall(
                ("in library", effect.target, write_digest, self._fingerprint),
                lambda: self._without_secrets(self._in_library(write, effect, main)),
            )
        yield from self._without_secrets(self._of_files(effect))

    def of_delete(self, write: SkillWrite, effect: Effect) -> _Found:
        if not (entry := self._by_folder.get(str(effect.folder))):
            return
        if names := [str(dependant) for dependant in self._dependants.of(entry)]:
            way_out = f"See: memtend skills uses {entry.name}"
            yield "dependants", f"It is needed by {listed(names, _LISTED)}. {way_out}"
        if errors := self._dependants.errors:
            yield "dependants", f"Not all that may need it could be read. {errors[0].message}"
        if heir := (write.absorbed_into or "").strip():
            yield from self._not_absorbed(effect, heir)

    def _without_secrets(self, found: _Found) -> Warnings:
        return [(kind, redact(message, self._replayer.secrets)) for kind, message in found]

    def _of_texts(self, effect: Effect) -> _Found:
        secrets = self._replayer.secrets
        for piece in effect.pieces:
            if piece.after is None or not piece.name.endswith(".md"):
                continue
            harms = dict(damage(piece.before or "", piece.after))
            yield from (("structure", f"It {redact(harm, secrets)}.") for harm in harms.values())
            if piece is not effect.skill_file or not (faults := faults_in(piece.after, secrets)):
                continue
            had = faults_in(piece.before, secrets) if piece.before else []
            told = {*harms, *(fault.kind for fault in had if fault.kind == "too_long")}
            old = {fault.message for fault in had}
            for kind, message, *_ in [f for f in faults if f.message not in old][:_LISTED]:
                if kind not in told:
                    yield kind if kind in _NOT_OF_SHAPE else "structure", message

    def _in_library(self, write: SkillWrite, effect: Effect, main: Piece) -> _Found:
        before, after = main.before or "", main.after or ""
        if gone := self._unknown_skills(before, after, effect.target):
            names = listed(sorted(gone), _LISTED)
            yield "missing_skill", f"It names the skill {names}, which is gone or archived."
        old = self._by_folder.get(str(effect.folder))
        if old and _has_same_head(before, after):
            return
        new = describe_text(str(effect.folder), after, digest(after), self._library)
        description = redact(new.description, self._replayer.secrets)
        is_new = old is None or old.description != description
        if is_new and (hidden := self._descriptions.fault(new.name, description)):
            yield "description", hidden
        if write.action == "create" and (original := self._original_of(new, after)):
            way_out = f"If so, patch {original} instead."
            yield "overlap", f"It may do the job of the skill {original}. {way_out}"

    def _unknown_skills(self, before: str, after: str, own: str) -> set[str]:
        added = _added(before, after)
        # Reading all of each text would slow a long queue. A list of skills is in the front matter.
        if _has_same_head(before, after) and not self._called(added):
            return set()
        unknown = self._called(after) - self._live_names - self._created - {own.lower()}
        return unknown - self._called(before) if unknown else unknown

    def _called(self, text: str) -> set[str]:
        mentions = find_mentions(text, self._names, with_unknown=True)
        clear = (mention for mention in mentions if mention.how in ("called", "path"))
        return {mention.name for mention in clear if not is_of_the_past(text, mention.start)}

    def _original_of(self, new: Entry, text: str) -> str | None:
        from memtend.judge.skills.overlap import Described

        at = self._copy_finder.original_of(Described(new.name, new.description, text))
        return None if at is None else self._live[at].name

    def _of_files(self, effect: Effect) -> _Found:
        """Warn of links and files that do not meet. Other files decide it, so it is not saved."""
        for piece in effect.pieces:
            if piece is effect.skill_file:
                yield from self._dead_links(effect, piece)
                continue
            path = self._path_in(effect, piece)
            if piece.after is None and self._is_linked(effect, path):
                yield "dead_link", f"It removes {path}, which {SKILL_FILE} still names."
            elif piece.before is None and self._is_unmentioned(effect, path):
                way_out = f"{SKILL_FILE} should say when to use it."
                yield "unmentioned_file", f"Nothing mentions {path}. {way_out}"

    def _dead_links(self, effect: Effect, main: Piece) -> _Found:
        before, after = main.before or "", main.after or ""
        if not (_may_link(after) and _may_link(_added(before, after))):
            return
        spared = set(map(str, links_in(before, ASSET_FOLDERS)))
        spared |= {self._path_in(effect, piece) for piece in effect.pieces if piece.after}
        spared |= {step.file_path or "" for step in self._waiting[effect.target]}
        links = [link for link in links_in(after, ASSET_FOLDERS) if str(link) not in spared]
        dead = list(self._files.dead(str(effect.folder), links, after))
        yield from (("dead_link", DEAD_LINK.format(link)) for link in dead[:_LISTED])

    def _is_linked(self, effect: Effect, path: str) -> bool:
        if any(step.action in ("edit", "patch") for step in self._waiting[effect.target]):
            return False
        text = effect.skill_file.after if effect.skill_file else text_in(f"{effect.folder}")
        return any(str(link) == path for link in links_in(text or "", ASSET_FOLDERS))

    def _is_unmentioned(self, effect: Effect, path: str) -> bool:
        def texts() -> Iterator[tuple[str, str]]:
            yield from ((self._path_in(effect, p), p.after or "") for p in effect.pieces)
            yield from self._files.texts(str(effect.folder))
            yield from self._coming_texts(effect.target)

        return path.partition("/")[0] in ASSET_FOLDERS and bool(unmentioned([path], texts()))

    def _not_absorbed(self, effect: Effect, heir: str) -> Warnings:
        """Say what the heir lacks of a skill, even with the writes to it that wait."""
        name = heir.rpartition("/")[2]
        entry = next((entry for entry in self._live if name.lower() in spellings(entry)), None)
        kept = list(self._files.texts(entry.folder)) if entry else []
        kept += self._coming_texts(entry.folder_name if entry else name)
        texts = [text for _, text in kept]

        def losses() -> Warnings:
            from memtend.judge.skills.accounting import lost_from

            secrets = self._replayer.secrets
            quote, safe = quoting_without(secrets), [redact(text, secrets) for text in texts]
            main = redact(effect.skill_file.before or "", secrets) if effect.skill_file else ""
            lacks = []
            if lost := [quote(passage.text) for passage in lost_from(main, safe)]:
                lacks.append(f"{counted(len(lost), 'passage')}: {listed(lost, _QUOTED)}")
            if files := self._files_left(effect, kept):
                lacks.append(f"{counted(len(files), 'file')}: {listed(files, _QUOTED)}")
            way_out = f"Merge them with: memtend skills merge {effect.target} --into {name}"
            message = f"It is said to be absorbed into {name}, which lacks {', and '.join(lacks)}."
            return [("not_absorbed", redact(f"{message} {way_out}", secrets))] if lacks else []

        return self._judged.recall(("absorbed", name, effect.pieces, kept), losses)

    def _files_left(self, effect: Effect, kept: Sequence[tuple[str, str]]) -> list[str]:
        """List the other files of a skill that the heir has neither by name nor word for word."""
        names = {os.path.basename(path) for path, _ in kept}
        others = (piece for piece in effect.pieces if piece is not effect.skill_file)
        return [
            printable(self._path_in(effect, piece))
            for piece in others
            if os.path.basename(piece.name) not in names
            and not any((piece.before or "").strip() in text for _, text in kept)
        ]

    def _path_in(self, effect: Effect, piece: Piece) -> str:
        return piece.name.removeprefix(f"{self._host.name_of(effect.folder or Path())}/")

    def _coming_texts(self, name: str) -> Iterator[tuple[str, str]]:
        for step in self._waiting[name]:
            if text := step.content or step.file_content or step.new_string:
                yield step.file_path or SKILL_FILE, text

    @cached_property
    def _waiting(self) -> defaultdict[str, list[SkillWrite]]:
        """The steps of the waiting writes, by their skill's folder."""
        steps = defaultdict(list)
        for write in self._read_queue() if self._queue is None else self._queue:
            for step in write.steps:
                steps[step.name.rpartition("/")[2]].append(step)
        return steps

    def _read_queue(self) -> Iterator[SkillWrite]:
        for record in pending.read_queue(self._host, "skills")[0]:
            with suppress(MemtendError):
                if isinstance(write := write_of(record, self._host), SkillWrite):
                    yield write

    @cached_property
    def _created(self) -> set[str]:
        waiting = self._waiting.items()
        return {name.lower() for name, steps in waiting if any(s.action == "create" for s in steps)}

    @cached_property
    def _on_disk(self) -> list[Entry]:
        return read_catalog(self._host, self._library)

    @cached_property
    def _live(self) -> list[Entry]:
        return [entry for entry in self._on_disk if not entry.is_archived]

    @cached_property
    def _by_folder(self) -> dict[str, Entry]:
        return {entry.folder: entry for entry in self._live}

    @cached_property
    def _live_names(self) -> set[str]:
        return {name for entry in self._live for name in spellings(entry)}

    @cached_property
    def _names(self) -> Names:
        return Names(name for entry in self._on_disk for name in spellings(entry))

    @cached_property
    def _fingerprint(self) -> str:
        stored = [(entry.folder, entry.digest) for entry in self._on_disk]
        return digest(repr((stored, sorted(self._created))))

    @cached_property
    def _files(self) -> SkillFiles:
        return SkillFiles(self._live)

    @cached_property
    def _dependants(self) -> Dependants:
        return Dependants(self._host, self._library, self._on_disk)

    @cached_property
    def _descriptions(self) -> Descriptions:
        descriptions = {entry.name: entry.description for entry in self._live}
        return Descriptions(descriptions, self._library.description_chars)

    @cached_property
    def _copy_finder(self) -> "CopyFinder":
        from memtend.judge.skills.overlap import CopyFinder, Described

        return CopyFinder([Described(e.name, e.description, text_in(e.folder)) for e in self._live])


def _added(before: str, after: str) -> str:
    old_lines = set(before.split("\n"))
    return "\n".join(line for line in after.split("\n") if line not in old_lines)


def _may_link(text: str) -> bool:
    return "](" in text or any(f"{folder}/" in text for folder in ASSET_FOLDERS)


def _has_same_head(before: str, after: str) -> bool:
    return split_front_matter(before).head == split_front_matter(after).head
