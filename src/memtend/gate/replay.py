"""Replay any write. A preview is this same replay, on a fork that is thrown away."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property

import msgspec

from memtend.core.errors import MemtendError, storage_error
from memtend.core.text import digest, readable
from memtend.gate.file_replay import replay_files
from memtend.gate.memory_replay import replay_memory
from memtend.gate.skill_replay import count_write, follow_rename, replay_skill
from memtend.gate.writes import Effect, FileWrite, MemoryWrite, Piece, SkillWrite, Write, write_of
from memtend.hosts.contents import file_name
from memtend.hosts.host import Host
from memtend.hosts.secrets import known_secrets
from memtend.hosts.skills.skill_file import is_runnable
from memtend.hosts.staged import Staged
from memtend.store.baseline import has_baseline, read_baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft
from memtend.store.skill_folders import SkillFolders, main_file, names_of, place_of
from memtend.text.diff import entries_diff, merge, text_diff

INAPPLICABLE = "inapplicable"
"""The kind of warning on a write that can never apply."""


class Preview(msgspec.Struct, frozen=True, dict=True):
    record: Staged
    write: Write | None
    """None if we do not understand the record."""
    effect: Effect | None
    """None if it cannot apply. `error` then says why."""
    error: MemtendError | None = None

    def required(self) -> Effect:
        """Give the effect, or raise the reason that there is none."""
        if self.error:
            raise self.error
        assert self.effect is not None
        return self.effect

    @property
    def parts(self) -> list["Preview"]:
        """A batch of skill writes, skill by skill. Any other write is its own one part."""
        parts = self.effect.parts if self.effect else ()
        return [Preview(self.record, write, effect) for write, effect in parts] or [self]

    @cached_property
    def digest(self) -> str:
        """The hash of the record, and of just the entries or files that it changes."""
        is_skill = self.record.subsystem == "skills"  # an entry's number shifts, so is left out
        pieces = self.effect and [
            (name if is_skill else "", before and digest(before), after and digest(after))
            for name, before, after in self.effect.pieces
        ]
        fields = [self.record.payload, self.record.origin, pieces]
        return digest(msgspec.json.encode(fields, order="sorted"))

    def diff(self, secrets: Collection[str]) -> str:
        if self.effect is None:
            return ""
        if self.effect.memory:
            return entries_diff(*self.effect.memory, self.effect.path, secrets)
        files = self.effect.files or self.effect.pieces
        return "\n".join(text_diff(p.before, p.after, p.name, secrets) for p in files)


class Replayer:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.config = draft.host.settings()
        self.warnings: list[str] = []
        self._skills = SkillFolders(draft.host)
        self.ceiling = cache(self.config.ceiling)

    @cached_property
    def secrets(self) -> frozenset[str]:
        texts: list[str] = []
        for store in self.draft.host.documents:
            with suppress(MemtendError):
                texts += self.draft.read_memory(store).entries
        return known_secrets(self.draft.host, texts)

    def preview(self, record: Staged) -> Preview:
        return self.attempt(record)[0]

    def attempt(self, record: Staged) -> tuple[Preview, Draft]:
        """Replay it on a fork, which `adopt` can make real."""
        write, fork = None, self.draft.fork()
        try:
            write = write_of(record, fork.host)
            return Preview(record, write, self._replay(fork, record, write)), fork
        except MemtendError as error:
            return Preview(record, write, None, error), fork

    def succeed_in_turn(self, records: Iterable[Staged]) -> set[str]:
        """Give the ids of those that would apply if all were approved in this order, given room."""
        overlay, ids = self.draft.fork(), set()
        for record in records:
            fork = Draft(overlay.host, written=dict(overlay.written), origins=dict(overlay.origins))
            with suppress(MemtendError):
                self._replay(fork, record, write_of(record, fork.host))
                overlay = fork
                ids.add(record.id)
        return ids

    def excess(self, effect: Effect) -> int:
        """Count the characters by which the file would pass its ceiling."""
        return max(0, effect.size - self.ceiling(effect.target)) if effect.size else 0

    def apply(self, record: Staged) -> Effect:
        """Replay it for real, or raise and leave the draft as it was."""
        return self.adopt(*self.attempt(record))

    def adopt(self, preview: Preview, fork: Draft) -> Effect:
        record, write, effect = preview.record, preview.write, preview.required()
        if excess := self.excess(effect):
            raise MemtendError(
                "ERR_OVER_CEILING",
                f"{file_name(effect.target)} would be {excess:,} characters over its ceiling.",
                f"Make room with: {self.trim_command(effect)}",
            )
        if isinstance(write, SkillWrite) and effect.pieces:
            try:
                self._keep_books(fork, record, effect.steps or [(write, effect)])
            except MemtendError as error:
                self.warnings.append(
                    f"{error.message} It was left alone, so this write is not counted in it."
                )
        self.draft.adopt(fork)
        return effect

    def skill_file(self, name: str) -> Piece:
        """Give the live SKILL.md of a skill, as a piece that does not change."""
        path = main_file(self._skills.find(self.draft, name))
        text = readable(self.draft.read(path))
        return Piece(self.draft.host.name_of(path), text, text)

    def skill_names(self, name: str) -> list[str]:
        return names_of(self.draft, self._skills.find(self.draft, name))

    def trim_command(self, effect: Effect) -> str:
        store = effect.target
        room = self.draft.read_memory(store).chars - self.excess(effect)
        percent = room * 100 // self.ceiling(store)
        return "memtend trim --force" + (f" --target {max(1, percent)}" if percent < 80 else "")

    def _keep_books(
        self, fork: Draft, record: Staged, steps: Sequence[tuple[SkillWrite, Effect]]
    ) -> None:
        renamed = {}
        for write, effect in steps:
            folder = effect.folder
            assert folder is not None
            holder = self.draft if self.draft.exists(main_file(folder)) else fork
            names, place = names_of(holder, folder), self.draft.host.name_of(folder)
            if effect.pieces and not record.is_counted:
                count_write(fork, write, record.origin, names, place_of(place))
            if write.action != "delete":
                renamed[folder] = names
        for folder, names in renamed.items():
            follow_rename(fork, names, names_of(fork, folder))

    def _replay(self, fork: Draft, record: Staged, write: Write) -> Effect:
        try:
            if isinstance(write, MemoryWrite):
                return replay_memory(fork, write, self.secrets)
            if isinstance(write, FileWrite):
                return replay_files(fork, write, record.subsystem)
            return replay_skill(
                fork, self._skills, write, record.origin, is_agents=record.base_hash is None
            )
        except OSError as error:
            raise storage_error(error) from error


def is_or_was_runnable(host: Host, file: Piece) -> bool:
    """Tell whether a skill's text or its accepted text runs. An outside edit can hide that."""
    if is_runnable(file.before) or is_runnable(file.after):
        return True
    key = read_baseline(host).skills.get(file.name) if has_baseline(host) else None
    if key is None or key == digest(file.before or "") or not (data := exact_copy(host, key)):
        return False
    # Drift watch carries a write of ours over into the accepted text.
    merged = merge((file.before or "").encode(), (file.after or "").encode(), data)
    return is_runnable(readable(data)) or is_runnable(readable(merged))
