"""Put back the skills, notes, staged writes, jobs and counters that an event changed."""

from collections.abc import Container, Sequence
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.library import JobsFile, UsageFile
from memtend.hosts.notes import is_note
from memtend.hosts.skills.reliance import reliance_folder
from memtend.hosts.staged import SUBSYSTEMS
from memtend.store.copies import exact_copy, stored_copy
from memtend.store.counters import ARCHIVED_FROM, read_usage, reverse_usage, write_usage
from memtend.store.draft import Draft, FileChange, FolderMove, Manifest
from memtend.store.ledger import Event
from memtend.store.skill_folders import SKILL_FILE, SkillFolders, main_file, move_skill, place_of
from memtend.text.diff import merge
from memtend.text.line_merge import carry_over
from memtend.text.secrets.find import PLACEHOLDER


class FileUndo:
    """Puts files back on a draft, and adds to `warnings` what it must leave."""

    def __init__(self, draft: Draft, warnings: list[str], skills: SkillFolders | None = None):
        self._draft, self._host, self._warnings = draft, draft.host, warnings
        self._skills = skills or SkillFolders(draft.host)
        self._follows_links = False

    def reverse(self, event: Event, manifest: Manifest) -> None:
        """Put back an event's files. Raises ERR_STALE if its main work cannot be reversed whole."""
        host, holding = self._host, self._host.holding
        # An agent's file tool writes through a link, and so did the approval of its write.
        self._follows_links = event.action == "skills.approve" and not host.staging
        usage, jobs = self._skills.library.usage_file, self._skills.library.jobs_file
        queues = [holding.folder(subsystem) for subsystem in SUBSYSTEMS] if holding else []
        # Where an event lists entries, they stand for the change to its document.
        files = [f for f in manifest.files if not (event.entries and host.is_document(f.path))]
        if not (files or manifest.moves or event.entries):
            raise _stale("the list of its files is lost")
        for move in reversed(manifest.moves):
            self._reverse_move(move)
        for file in files:
            path = host.home / file.path
            # Beside the main work stand a moved entry's note, a decided record and the counters.
            is_record = path.parent in queues and len(manifest.files) > 1
            try:
                if usage and path == usage.path:
                    self._reverse_usage(file, usage)
                elif jobs and path == jobs.path:
                    self._reverse_jobs(file, jobs)
                elif path.parent == reliance_folder(host):
                    self._reverse_reliance(file, path)
                else:
                    self._reverse_file(file, may_merge=not event.entries)
            except MemtendError as error:
                if not (event.entries or is_record):
                    raise _stale(error.message.rstrip(".")) from error
                self._warnings.append(f"{error.message.rstrip('.')}, so it was left as it is.")
        self._check_no_orphans(files)
        for folder in manifest.folders:
            path = host.home / folder.path
            self._draft.change_folder(path, folder.mode, is_made=not folder.is_made)

    def reverse_sweep(self, manifest: Manifest) -> dict[str, str]:
        """Undo a sweep skill by skill, so that none holds back the rest. Say why any one stays."""
        host, held = self._host, {}
        for move in manifest.moves:
            try:
                self._reverse_move(move)
            except MemtendError as error:
                held[place_of(move.source)] = error.message
        for folder, files in _moved_file_by_file(manifest).items():
            try:
                # A fork of the whole draft for each skill would cost quadratic time.
                trial = FileUndo(Draft(host), self._warnings, self._skills)
                for file in files:
                    trial._reverse_file(file, may_merge=False)
                trial._check_no_orphans(files)
                for file in files:
                    self._reverse_file(file, may_merge=False)
            except MemtendError as error:
                held[folder] = error.message.rstrip(".")
        for file in manifest.files:
            if (usage := self._skills.library.usage_file) and host.home / file.path == usage.path:
                self._reverse_usage(file, usage, held)
        return held

    def _reverse_move(self, move: FolderMove) -> None:
        """Move a skill back, or raise ERR_STALE and leave the draft as it was."""
        host, draft, skills = self._host, self._draft, self._skills
        here, back = host.home / move.target, host.home / move.source
        is_revived = not back.is_relative_to(host.archive)
        key, _ = move.files.get(SKILL_FILE, (None, 0))
        try:
            text = draft.read(main_file(here))
            if text is None and draft.exists(main_file(back)):  # it was moved back by hand
                if digest(draft.read(main_file(back)) or b"") != key:
                    raise _stale(f"{main_file(back)} has changed since")
                draft.record_move(FolderMove(move.target, move.source, move.files))
            elif text is None or key not in (None, digest(text)):
                raise _stale(f"{main_file(here)} has changed since")
            elif is_revived and skills.is_taken(draft, back):
                raise _stale(f"another skill is now named {back.name}")
            elif skills.contents(draft, skills.without_links(back)):
                raise _stale(f"{back} holds other files now")
            else:
                # Recorded as it left, so that what was changed in the archive comes back as drift.
                move_skill(draft, skills, here, back, move.files if is_revived else None)
        except MemtendError as error:
            raise _stale(error.message.rstrip(".")) from error

    def _check_no_orphans(self, files: Sequence[FileChange]) -> None:
        for file in files:
            path = self._host.home / file.path
            is_unmade = file.before is None and path.name == SKILL_FILE
            if is_unmade and self._skills.contents(self._draft, path.parent):
                raise _stale(f"{path.parent} has gained files since; delete the skill instead")

    def _reverse_file(self, file: FileChange, *, may_merge: bool) -> None:
        """Put one file back. With `may_merge`, edits that were made since stay in it."""
        draft, skills, path = self._draft, self._skills, self._host.home / file.path
        current = draft.read(path)
        is_deleted = current is None and skills.root_of(path)
        if is_deleted and file.before and exact_copy(self._host, file.before) is None:
            # One purged secret must not cost a deleted skill all its other text.
            before = stored_copy(self._host, file.before) or self._copy(file.before, path)
            self._warnings.append(f"{path} is back without its credential, which was purged.")
        elif may_merge and current and (merged := self._merged_from_purged(file, current)):
            self._check_links(path)
            draft.write(path, merged, file.mode, reverses=file)
            return
        else:
            before = self._copy(file.before, path)
        if current == before:
            # It was put back by hand. The undo must still take back its acceptance.
            draft.write(path, before, file.mode, reverses=file)
            return
        if (None if current is None else digest(current)) != file.after:
            after = self._copy(file.after, path)
            merged = None
            is_page = self._host.is_document(file.path) or is_note(self._host, file.path)
            if may_merge and after and current and is_page:
                merged = _without_change(before or b"", after, current)
            elif may_merge and after and before and current:
                merged = merge(after, before, current)
            if merged is None:
                raise _stale(f"{path} has changed since")
            before = merged
        if root := skills.root_of(path):
            self._check_links(path)
            draft.remove_if_empty(path.parent, root)
            is_live_skill = path.name == SKILL_FILE and ".archive" not in path.parts
            if current is None and is_live_skill and skills.is_taken(draft, path.parent):
                raise _stale(f"another skill is now named {path.parent.name}")
        mode = file.mode_before or file.mode
        draft.write(path, before, mode, sets_mode=file.mode_before is not None, reverses=file)

    def _check_links(self, path: Path) -> None:
        if not self._follows_links:
            self._skills.without_links(path)

    def _merged_from_purged(self, file: FileChange, current: bytes) -> bytes | None:
        """Take back a change whose copies were purged, if it touched no credential's line."""
        keys = [key for key in (file.after, file.before) if key]
        if len(keys) < 2 or all(exact_copy(self._host, key) is not None for key in keys):
            return None
        after, before = (stored_copy(self._host, key) or b"" for key in keys)
        hidden = PLACEHOLDER.encode()
        merged = merge(after, before, current) if hidden in after and hidden in before else None
        return merged if merged and merged.count(hidden) == current.count(hidden) else None

    def _reverse_usage(self, file: FileChange, usage: UsageFile, held: Container[str] = ()) -> None:
        """Take back the counters, or warn. Skills that were in the `held` folders keep theirs."""
        try:
            before, after = (self._copy(key, usage.path) for key in (file.before, file.after))
            if not (file.is_part or held) and self._draft.read(usage.path) == after:
                self._draft.write(usage.path, before)
                return
            then, later = usage.parse(before), usage.parse(after)
            then |= {name: r for name, r in later.items() if str(r.get(ARCHIVED_FROM)) in held}
            current = read_usage(self._draft)
            if (records := reverse_usage(current, then, later)) != current:
                write_usage(self._draft, records)
        except MemtendError as error:
            self._warnings.append(f"{error.message.rstrip('.')}, so it was left as it is.")

    def _reverse_jobs(self, file: FileChange, jobs: JobsFile) -> None:
        """Take back only our fields, as the scheduler rewrites the file at each run."""
        if (current := self._draft.read(jobs.path)) is None:
            return
        keys = (str(file.before), str(file.after))
        if digest(current) == file.after and (exact := exact_copy(self._host, keys[0])):
            self._draft.write(jobs.path, exact)
            return
        # A purged copy serves too: a prompt that held the credential no longer matches, and stays.
        before, after = (stored_copy(self._host, k) or self._copy(k, jobs.path) for k in keys)
        data, kept = jobs.reversed(current, before or b"", after or b"")
        if data != current:
            self._draft.write(jobs.path, data)
        self._warnings += (
            f"The job {name} has changed since, so check its skills." for name in kept
        )

    def _reverse_reliance(self, file: FileChange, path: Path) -> None:
        """Let a trim and a merge that repointed it be undone in either order."""
        if file.after is None or self._draft.exists(path):
            self._draft.write(path, self._copy(file.before, path))

    def _copy(self, key: str | None, path: Path) -> bytes | None:
        data = exact_copy(self._host, key) if key else None
        if key and data is None:
            raise _stale(f"The copy of {path} held a credential and was purged, or is lost")
        return data


def _moved_file_by_file(manifest: Manifest) -> dict[str, list[FileChange]]:
    """Group by skill the files of a sweep whose event lists files in place of folder moves."""
    moves: dict[str, list[FileChange]] = {}
    for arrived, left in zip(manifest.files[::2], manifest.files[1::2], strict=False):
        inner = arrived.path.split("/", 3)[3]  # skills/.archive/<folder>/<inner>
        folder = place_of(left.path.removesuffix(f"/{inner}"))
        moves.setdefault(folder, []).extend((arrived, left))
    return moves


def _without_change(before: bytes, after: bytes, current: bytes) -> bytes | None:
    """Take a change out of a document, whose neighbouring lines others may have written since."""
    try:
        text = carry_over(after.decode(), before.decode(), current.decode())
    except UnicodeDecodeError:
        return None
    return None if text is None else text.encode()


def _stale(reason: str) -> MemtendError:
    return MemtendError("ERR_STALE", reason)
