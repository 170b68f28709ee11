"""Make a waiting change to skills on a draft. A preview is this, on a draft that is thrown away."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE
from memtend.core.text import digest, encode_like, readable
from memtend.gate.cautions import Caution
from memtend.gate.writes import Piece
from memtend.hosts.library import Entry
from memtend.hosts.skills.catalog import describe_text
from memtend.hosts.skills.dependants import Dependant
from memtend.skills.library import Library
from memtend.skills.tidy.audience import audience_cautions
from memtend.skills.tidy.repoint import Repointed, repoint
from memtend.skills.tidy.retire import idle_skills
from memtend.skills.tidy.source import fingerprint_of, why_not_rewritten
from memtend.skills.tidy.tidying import Tidying, seal_of
from memtend.store.counters import as_archived, as_heir, key_of, new_record, read_usage, write_usage
from memtend.store.draft import Draft
from memtend.store.skill_folders import (
    SKILL_FILE,
    SkillFolders,
    archive_slot,
    move_skill,
    place_of,
)
from memtend.text.diff import entries_diff, text_diff

_MOVED_LINES_SHOWN = 4


class Look:
    """One look at the skills, for the replay of any number of changes."""

    def __init__(self, library: Library) -> None:
        self.library, self.host = library, library.host
        self.folders = SkillFolders(library.host)

    @cached_property
    def live(self) -> Mapping[str, Entry]:
        """The live skills, by the stored paths of their folders."""
        entries = (entry for entry in self.library.on_disk if not entry.is_archived)
        return {self.host.name_of(Path(entry.folder)): entry for entry in entries}

    def why_stale(self, tidying: Tidying) -> str | None:
        """Say why it can no longer be applied, if it cannot."""
        if tidying.files and tidying.seal != seal_of(tidying.files):
            return "A credential was purged from it, or its record was edited."
        for folder in dict.fromkeys([*tidying.bases, *tidying.leaving]):
            if (entry := self.live.get(folder)) is None:
                return f"{place_of(folder)} is gone."
            if not tidying.bases:
                if entry not in self._idle:
                    return f"{entry.name} has since been used or pinned, or is needed."
            elif problem := why_not_rewritten(self.library, entry):
                return f"{entry.name} {problem}."
            elif fingerprint_of(entry) != tidying.bases.get(folder):
                return f"{entry.name} has changed since."
            elif folder in tidying.leaving and self.library.skill(entry).pinned:
                return f"{entry.name} has since been pinned."
        is_new = tidying.folder and tidying.folder not in tidying.bases
        if is_new and (rival := self.library.lookup(tidying.skills[0])) and not rival.is_archived:
            return f"There is now a skill {rival.name}."
        return None

    @cached_property
    def _idle(self) -> set[Entry]:
        return {idle.entry for idle in idle_skills(self.library, clock.now())}


class Replay:
    """What a change does. Making one writes it on the draft, all but the entries of memory."""

    def __init__(self, look: Look, draft: Draft, tidying: Tidying) -> None:
        if problem := look.why_stale(tidying):
            message = f"{tidying.id} no longer applies. {problem}"
            raise MemtendError("ERR_STALE", message, "Reject it, then run: memtend skills tidy")
        self._look, self._draft, self.tidying = look, draft, tidying
        self._leaving = [look.live[folder] for folder in tidying.leaving]
        self.written = [self._write(name, text) for name, text in tidying.files.items()]
        self.copied = {name: self._copy(name, source) for name, source in tidying.copies.items()}
        """The hash of each file that comes along."""
        self.archived = list(map(self._archive, self._leaving))
        self.repointed = self._repoint() if tidying.kind == "merge" else Repointed((), {}, ())
        self._count()

    @cached_property
    def entries(self) -> list[tuple[str, tuple[str, ...], tuple[str, ...]]]:
        """Each document that is repointed, with the entries that change, before and after."""
        changes = []
        for name, edits in self.repointed.entries.items():
            stored = self._draft.read_memory(name).entries
            changes.append((name, tuple(stored[at] for at in edits), tuple(edits.values())))
        return changes

    @property
    def cautions(self) -> list[Caution]:
        """What the owner should weigh, with the dependants that it cannot repoint by now."""
        advice = "names an absorbed skill, and memtend does not edit it. Mend it by hand."
        left = (Caution("dependants", f"{_as_subject(d)} {advice}") for d in self.repointed.left)
        return [*self.tidying.cautions, *self.audience_cautions, *left]

    @cached_property
    def audience_cautions(self) -> list[Caution]:
        host, folder = self._look.host, self.tidying.folder
        changed = [host.home / piece.name for piece in (*self.written, *self.repointed.files)]
        changed += (host.documents[name].path for name in self.repointed.entries)
        heir = host.home / folder if folder else None
        return list(audience_cautions(self._look.library, heir, self._leaving, changed))

    @property
    def digest(self) -> str:
        pieces = [*self.written, *self.archived, *self.repointed.files]
        return digest(msgspec.json.encode([self.tidying.id, pieces, self.copied, self.entries]))

    def diff(self, secrets: Collection[str]) -> str:
        """Show the change. Text that a slimming moves, or a retirement archives, is only named."""
        kind, host = self.tidying.kind, self._look.host
        short = host.short_name
        pieces = [*self.written[:1], *(self.archived if kind == "merge" else ())]
        diffs = [text_diff(p.before, p.after, short(p.name), secrets) for p in pieces]
        if kind == "slim":
            return "\n".join(_with_moves_folded(diffs[0]))
        if kind == "retire":
            diffs = [f"--- a/{short(piece.name)}\n+++ /dev/null" for piece in self.archived]
        diffs += [
            text_diff(p.before, p.after, short(p.name), secrets) for p in self.repointed.files
        ]
        for name, old, new in self.entries:
            diffs.append(entries_diff(old, new, short(host.path_of(name)), secrets))
        return "\n".join(diffs)

    def _path(self, name: str) -> Path:
        """Find a file of the skill that is written. A record cannot lead out of the skills."""
        folders = self._look.folders
        path = self._look.host.home / str(self.tidying.folder) / name
        if ".." in path.parts or PurePosixPath(name).is_absolute() or not folders.root_of(path):
            raise MemtendError("ERR_STORAGE", f"{self.tidying.id} is damaged.", "Reject it.")
        self._draft.remove_if_empty(path.parent, folders.root_of(path) or folders.root)
        return folders.without_links(path)

    def _write(self, name: str, text: str) -> Piece:
        path, draft = self._path(name), self._draft
        before, like = draft.read(path), draft.read(self._path(SKILL_FILE)) or b""
        if name != SKILL_FILE:
            like = like.removeprefix("\ufeff".encode())
        mode = draft.mode(self._path(SKILL_FILE)) or PRIVATE_FILE
        draft.write(path, encode_like(text, like), mode)
        return Piece(draft.host.name_of(path), readable(before), text)

    def _copy(self, name: str, source: str) -> str:
        draft, path = self._draft, self._look.host.home / source
        is_a_members = any(source.startswith(f"{folder}/") for folder in self.tidying.leaving)
        if not is_a_members or ".." in path.parts or (data := draft.read(path)) is None:
            raise MemtendError("ERR_STALE", f"{path} cannot be copied.", "Reject it.")
        mode = draft.mode(self._look.folders.without_links(path)) or PRIVATE_FILE
        draft.write(self._path(name), data, mode, sets_mode=True)
        return digest(data)

    def _archive(self, entry: Entry) -> Piece:
        draft, folders, folder = self._draft, self._look.folders, Path(entry.folder)
        text = readable(draft.read(entry.path))
        move_skill(draft, folders, folder, archive_slot(draft, folders, folder))
        return Piece(draft.host.name_of(entry.path), text, None)

    def _repoint(self) -> Repointed:
        library, text = self._look.library, self.tidying.files[SKILL_FILE]
        folder = self._path(SKILL_FILE).parent
        heir = describe_text(str(folder), text, digest(text), library.host_library)
        moved = {library.host.home / old: folder / new for old, new in self.tidying.moved.items()}
        return repoint(self._draft, library, self._leaving, heir, moved)

    def _count(self) -> None:
        """Mark the archived skills, and give a merge's heir their counters."""
        if not self._leaving:
            return
        library, usage, is_merge = self._look.library, read_usage(self._draft), bool(self.written)
        keys = [key_of(usage, library.names(entry)) for entry in self._leaving]
        records = [usage.get(key) or new_record() for key in keys]
        for key, record, folder in zip(keys, records, self.tidying.leaving, strict=True):
            usage[key] = as_archived(record, place_of(folder), is_deleted=is_merge)
        if is_merge and (heir := self._look.live.get(str(self.tidying.folder))):
            key = key_of(usage, library.names(heir))
            usage[key] = as_heir(usage.get(key) or new_record(), records)
        elif is_merge:
            # It stays the agent's only if every member was.
            usage[self.tidying.skills[0]] = as_heir(new_record() | {"created_by": "agent"}, records)
        write_usage(self._draft, usage)


def _as_subject(dependant: Dependant) -> str:
    text = str(dependant)
    return text if text == dependant.name else text[:1].upper() + text[1:]


def _with_moves_folded(diff: str) -> Iterator[str]:
    for sign, run in groupby(diff.split("\n"), key=lambda line: line[:1]):
        lines = list(run)
        if sign == "-" and len(lines) > 2 * _MOVED_LINES_SHOWN:
            more = len(lines) - _MOVED_LINES_SHOWN
            lines[_MOVED_LINES_SHOWN:] = [f"\\ and {more:,} more lines, moved word for word"]
        yield from lines
