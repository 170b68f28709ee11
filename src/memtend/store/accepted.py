"""Bring the baseline up to date with an event.

A write changes the accepted text as it changed the live one, and an undo takes that change out of
the accepted text again. Neither accepts what was changed outside.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.notes import is_note
from memtend.store.baseline_record import Baseline, Overwrite, Reversal, Sighting, read_overwrite
from memtend.store.copies import exact_copy, jot_copy, stored_copy
from memtend.store.draft import FileChange, Manifest, read_manifest
from memtend.store.ledger import PARK, EntryChange, Event
from memtend.store.watched import content, is_watched
from memtend.text.diff import merge

# The least share of letter triples by which one entry counts as an edit of another.
_ALIKE = 0.45
_ALIKE_IN_PLACE = 0.2


def include(host: Host, baseline: Baseline, event: Event) -> None:
    store = event.target if event.target in host.documents else None
    if store:
        _sight(baseline, event, store)
    if event.action == "drift.revert" or event.undoes in baseline.reverts:
        baseline.reverts.append(event.id)
        return
    inclusion = _Inclusion(host, baseline, event)
    if store and event.entries and not host.keeps_layout:
        inclusion.of_entries(store)
    if host.keeps_layout or not _is_memory_write(event):
        inclusion.of_files(read_manifest(host, event))
    if inclusion.overwrite.files or inclusion.overwrite.entries:
        baseline.overwrites[event.id] = inclusion.overwrite


def _is_memory_write(event: Event) -> bool:
    """Tell whether it is a gated write to memory. That touches no skill or note."""
    return event.action.startswith("memory.") and event.action != PARK


def _sight(baseline: Baseline, event: Event, store: str) -> None:
    for entry in event.entries:
        if entry.before:
            baseline.sighted.pop(entry.before, None)
    for entry in event.entries:
        if entry.after:
            baseline.sighted.setdefault(entry.after, Sighting(store, entry.index, event.at))


@dataclass
class _Inclusion:
    host: Host
    baseline: Baseline
    event: Event
    overwrite: Overwrite = field(default_factory=Overwrite)

    @cached_property
    def _undone(self) -> Overwrite:
        """What was accepted where the event that this one undoes wrote over drift."""
        if (event_id := self.event.undoes) is None:
            return Overwrite()
        return self.baseline.overwrites.get(event_id) or read_overwrite(self.host, event_id)

    def of_entries(self, store: str) -> None:
        keys = self.baseline.memory.setdefault(store, [])
        accepted = list(keys)
        staying = {entry.after for entry in self.event.entries}
        # Removing one of two exact repeats leaves the text in the file.
        if not _is_memory_write(self.event) and any(e.before for e in self.event.entries):
            staying.update(self._parts(store, self.event.after))
        for entry in self.event.entries:
            leaving = entry.before
            if entry.before and entry.before not in accepted:
                leaving = self._original(store, entry, keys)
                self.overwrite.entries[entry.before] = leaving
            at = keys.index(leaving) if leaving in keys else None
            if at is not None and leaving not in staying:
                del keys[at]
            arriving = self._arriving(entry.after) if entry.after else None
            if arriving and arriving not in keys:
                keys.insert(entry.position if at is None else at, arriving)

    def _arriving(self, key: str) -> str | None:
        """Choose what is accepted for an entry that the event wrote. Former drift waits again."""
        if self.event.undoes is None:
            return key
        return self._undone.entries.get(key, self.baseline.overwritten.pop(key, key))

    def _original(self, store: str, entry: EntryChange, accepted: list[str]) -> str | None:
        """Find the accepted entry that was edited by hand into the one that the event took out.

        It is superseded too: were it still accepted, a revert would put it beside the new text.
        """
        parts = self._parts(store, self.event.before)
        if entry.before is None or entry.before not in parts:
            return None
        keys, known = list(parts), set(accepted)
        neighbour = _last_before(keys, entry.before, known)
        others = [triples(text) for key, text in parts.items() if key not in known]
        own = [triples(parts[entry.before]), triples(self._text(entry.after))]
        best: tuple[float, str | None] = (0, None)
        for key in (key for key in accepted if key not in parts):
            original = triples(self._text(key))
            alike = max(likeness(original, text) for text in own)
            is_in_place = _last_before(accepted, key, set(keys)) == neighbour
            is_closest = all(likeness(original, other) <= alike for other in others)
            least = _ALIKE_IN_PLACE if is_in_place else _ALIKE
            if is_closest and alike >= least and alike > best[0]:
                best = alike, key
        return best[1]

    def _text(self, key: str | None) -> str:
        data = stored_copy(self.host, key) if key else None
        return (data or b"").decode(errors="replace")

    def _parts(self, store: str, key: str | None) -> dict[str, str]:
        """Give the title and entries in a copy of the file, by their hash."""
        data = stored_copy(self.host, key) if key else None
        return {digest(t): t for t in self.host.parse(store, data).parts}

    def of_files(self, manifest: Manifest) -> None:
        baseline, changes = self.baseline, manifest.all_files
        archive = f"{self.host.name_of(self.host.archive)}/"
        in_archive = [change for change in changes if change.path.startswith(archive)]
        archiving = {change.after for change in in_archive} - {None}
        restoring = {change.before for change in in_archive} - {None}
        for change in changes:
            if self.host.is_generated(change.path):
                continue
            if self.host.is_document(change.path) or self._is_deleted_import(change):
                if baseline.notes is not None and self.host.keeps_layout:
                    was = baseline.notes.get(change.path)
                    self._enter(baseline.notes, change, was, self._after(change, was))
            elif is_watched(change.path, baseline.skill_roots):
                self._of_skill_file(change, manifest, archiving, restoring)
            elif baseline.notes is not None and is_note(self.host, change.path):
                # A note that is new to the watch is accepted as the write found it.
                was = baseline.notes.get(change.path, None if self.event.undoes else change.before)
                self._enter(baseline.notes, change, was, self._after(change, was))
        for change in (change for change in in_archive if change.path.endswith("/SKILL.md")):
            self._of_archived_skill(change)

    def _is_deleted_import(self, change: FileChange) -> bool:
        """Tell whether the event names a file that was a document only while it was there."""
        is_named = self.event.target == self.host.short_name(change.path)
        return bool(self.host.project) and is_named and not is_note(self.host, change.path)

    def _of_skill_file(
        self,
        change: FileChange,
        manifest: Manifest,
        archiving: set[str | None],
        restoring: set[str | None],
    ) -> None:
        baseline, is_main = self.baseline, change.path.endswith("/SKILL.md")
        was = baseline.skills.get(change.path)
        if manifest.is_unaccepted:
            now = was
        elif self.event.undoes or was or change.before or change.after not in restoring:
            now = self._after(change, was)
        else:
            now = self._as_archived(change)
        self._enter(baseline.skills, change, was, now)
        if is_main and self.event.undoes:
            # A text in `archived` may run wherever it turns up, and the undone one must not.
            undone = {was, change.reverses[1] if change.reverses else change.before} - {now}
            baseline.archived[:] = [key for key in baseline.archived if key not in undone]
        if change.after is None:
            if change.before in archiving and was != change.before:
                baseline.overwritten[f"{change.path} {change.before}"] = was
            is_accepted_loss = manifest.is_witnessed and not self.event.undoes
            is_kept = is_main and (was in archiving or is_accepted_loss)
            if was and is_kept and was not in baseline.archived:
                baseline.archived.append(was)
        elif change.after in restoring and (data := content(self.host, change.path, change.after)):
            jot_copy(self.host, change.after, data)  # to revert to: the watch may not know it

    def _of_archived_skill(self, change: FileChange) -> None:
        """Forget an accepted text once it leaves the archive, and know it again at the undo."""
        archived = self.baseline.archived
        if change.before and change.after is None and change.before in archived:
            archived.remove(change.before)
            self.overwrite.files[change.path] = change.before, None
        elif change.path in self._undone.files and change.after and change.after not in archived:
            archived.append(change.after)

    def _enter(
        self, accepted: dict[str, str], change: FileChange, was: str | None, now: str | None
    ) -> None:
        if (was, now) != (change.before, change.after) or change.reverses not in (None, (now, was)):
            self.overwrite.files[change.path] = was, now
        if now is None:
            accepted.pop(change.path, None)
            return
        accepted[change.path] = now
        self.baseline.overwritten.pop(f"{change.path} {now}", None)
        # An undone change that is accepted again no longer counts as undone.
        self._keep_reversals(change.path, lambda reversal: self._without(reversal, now) == now)
        if now == change.after:
            self.baseline.modes[change.path] = change.mode

    def _after(self, change: FileChange, was: str | None) -> str | None:
        """Give the accepted hash after the event, given the one before it."""
        if self.event.undoes:
            return self._taken_back(change, was)
        if was in (change.before, change.after) or change.after is None:
            return change.after
        # A write of ours on top of a drifted file must not pass the drift off as accepted.
        merged = self._merged(change.before, change.after, was)
        if not merged and is_note(self.host, change.path):
            merged = self._appended(change, was)
        return merged or was

    def _taken_back(self, change: FileChange, was: str | None) -> str | None:
        """Give the accepted hash after an undo. What was put back by hand does not count."""
        before, after = change.reverses or (change.after, change.before)
        earlier, later = self._undone.files.get(change.path, (before, after))
        undone = after if later == earlier else later
        self._keep_reversals(change.path, lambda reversal: reversal.event != self.event.undoes)
        earlier = self.baseline.overwritten.pop(f"{change.path} {earlier}", earlier)
        earlier = self._without_undone(change.path, earlier)
        if undone and was not in (undone, after):  # undoing what replaced it would bring it back
            reversal = Reversal(self.event.id, undone, earlier)
            self.baseline.reversals.setdefault(change.path, []).append(reversal)
        if was in (earlier, later, after):
            return earlier
        # Later changes were accepted on top. They stay, if they can do without the undone one.
        return self._merged(undone, earlier, was) or earlier

    def _as_archived(self, change: FileChange) -> str | None:
        """Find the accepted hash of a restored file. Archiving it must not count as approval."""
        baseline = self.baseline
        if (mark := f"{change.path} {change.after}") in baseline.overwritten:
            return baseline.overwritten.pop(mark)
        if (key := self._without_undone(change.path, change.after)) != change.after:
            return key
        if not change.path.endswith("/SKILL.md"):
            return change.after
        is_known = change.after in baseline.archived or change.after in baseline.skills.values()
        return change.after if is_known else None

    def _without_undone(self, path: str, key: str | None) -> str | None:
        """Take out of a returning text the changes that were undone while it was away."""
        for reversal in self.baseline.reversals.get(path, ()):
            key = self._without(reversal, key)
        return key

    def _without(self, reversal: Reversal, key: str | None) -> str | None:
        if key == reversal.undone:
            return reversal.earlier
        return self._merged(reversal.undone, reversal.earlier, key) or key

    def _keep_reversals(self, path: str, is_kept: Callable[[Reversal], bool]) -> None:
        if kept := list(filter(is_kept, self.baseline.reversals.pop(path, ()))):
            self.baseline.reversals[path] = kept

    def _merged(self, *keys: str | None) -> str | None:
        """Apply to the third text the change from the first to the second, if that can be done."""
        copies = [d for key in keys if key and (d := exact_copy(self.host, key)) is not None]
        merged = merge(*copies) if len(copies) == len(keys) else None
        return None if merged is None else self._keep(merged)

    def _appended(self, change: FileChange, was: str | None) -> str | None:
        """Add to the accepted note what a trim added to the live one, for a revert to keep."""
        keys = (change.before, change.after, was)
        old, new, accepted = (exact_copy(self.host, key) if key else b"" for key in keys)
        if old is None or new is None or accepted is None or not new.startswith(old):
            return None
        return self._keep(accepted.rstrip() + b"\n\n" + new.removeprefix(old).lstrip())

    def _keep(self, data: bytes) -> str:
        jot_copy(self.host, digest(data), data)
        return digest(data)


def _last_before(keys: list[str], key: str, among: set[str]) -> str | None:
    return next((k for k in reversed(keys[: keys.index(key)]) if k in among), None)


def triples(text: str) -> set[str]:
    text = text.casefold()
    return {text[at : at + 3] for at in range(max(1, len(text) - 2))}


def likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
