"""Staged writes as a kind of change, with the verbs that only they have.

A page may fetch what nobody reads, so a look is not recorded as one unless the caller says so.
Instead, each approval brings the digest of the diff that was displayed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.corpus.store import Corpus
from memtend.gate import decide, queue
from memtend.gate.advice import DANGERS
from memtend.gate.cautions import Caution
from memtend.gate.decide import Decided
from memtend.gate.queue import Queue, Shown, Waiting
from memtend.gate.replay import Replayer
from memtend.gate.settle import Answer, settle
from memtend.gate.sightings import remember_listed
from memtend.gate.writes import whole_write
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import Subsystem, Unreadable
from memtend.review.changes import Change, Diff, Member
from memtend.review.groups import Group, find_entry, note_shown, own_digest, see_entry
from memtend.review.kinds import gone, refuse_parking
from memtend.review.rewording import Rewordable
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.store.ledger import Event
from memtend.text.diff import entries_diff
from memtend.text.secrets.find import redact

_UNREADABLE = Caution("unreadable", "Mend the file, reject it, or delete it.")


class StagedWrites(Rewordable):
    """The writes to memory, or those to skills, that wait at the gate."""

    name: Subsystem

    def __init__(self, host: Host, subsystem: Subsystem, corpus: Corpus | None = None) -> None:
        """Give the `corpus` if a write may be parked there."""
        self._host, self.name, self._corpus = host, subsystem, corpus

    @cached_property
    def listed(self) -> Queue:
        return queue.list_queue(self._host, self.name)

    def ids(self) -> list[str]:
        return pending.record_ids(self._host, self.name)

    def since(self) -> Mapping[str, datetime | None]:
        records, unreadable = pending.read_queue(self._host, self.name)
        queue.notice_new(self._host, self.name, records)
        times = {record.id: datetime.fromtimestamp(record.created_at, UTC) for record in records}
        return dict.fromkeys(record.id for record in unreadable) | times

    def changes(self) -> list[Change]:
        """List them by target, oldest first, and each repeat under its original."""
        writes = sorted(self.listed.pending, key=lambda write: write.target)
        repeats: defaultdict[str | None, list[str]] = defaultdict(list)
        for write in writes:
            repeats[write.repeat_of].append(write.id)
        originals = [_as_change(w, repeats[w.id]) for w in writes if not w.repeat_of]
        return originals + list(map(self._unreadable, self.listed.unreadable))

    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        found = queue.show(self._host, self.name, ids, is_shown=is_shown)
        groups = self._groups([one.write.id for one in found]) if self.name == "memory" else {}
        if groups and is_shown:
            self.note_shown([write for group in groups.values() for write in group.kin])
        return (self._as_diff(one, groups.get(one.write.id)) for one in found)

    def note_shown(self, writes: Sequence[Waiting]) -> None:
        """Bind later decisions to the groups and the entries that these writes were shown with."""
        of_files = {write.id: write.digest for write in writes if write.action == "files"}
        remember_listed(self._host, self.name, of_files, self.ids())
        if self.name == "memory":
            note_shown(self._host, writes, self.ids())

    def look(self, id_: str, *, is_shown: bool = False) -> Diff:
        try:
            if is_shown:
                return super().look(id_, is_shown=True)
            if self.name == "skills":
                return self._as_diff(self.shown(id_), None)
            _require_waiting(self._host, self.name, id_)
            group = self._groups([id_], may_be_older=True).get(id_)
            if found := next(_with_diffs(self._host, [group.write] if group else []), None):
                return self._as_diff(found, group)
            return next(self.show([id_], is_shown=False))
        except MemtendError:
            for record in pending.read_queue(self._host, self.name)[1]:
                if record.id == id_:
                    change = self._unreadable(record)
                    return Diff(change, change.summary)
            raise

    def shown(self, id_: str) -> Shown:
        return look_at(self._host, self.name, id_, vars(self).get("listed"))

    def clean_diffs(self) -> Iterator[Shown]:
        """Give the diffs of the writes that carry no warning, without their repeats."""
        clean = (write for write in self.listed.pending if not (write.warnings or write.repeat_of))
        return _with_diffs(self._host, clean)

    def approve(
        self, ids: Sequence[str], expect: str | None = None, text: str | None = None
    ) -> Decided:
        """Approve just these, and leave the rest of their groups waiting."""
        return decide.approve(self._host, self.name, ids, expect=own_digest(expect), text=text)

    def approve_groups(
        self,
        ids: Sequence[str],
        expect: str | None = None,
        text: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
        is_alone: bool = False,
        among: Collection[str] | None = None,
    ) -> Decided:
        """Approve or park these. Unless `is_alone`, each settles what was shown of its group.

        With `among`, that is narrowed to the members with those ids.
        """
        ids = queue.resolve(self._host, self.name, ids)
        if self.name != "memory":
            refuse_parking(ids[0], park=park, replacing=replacing)
            return self.approve(ids, expect, text)
        if len(ids) > 1 and (expect, text, replacing) != (None, None, None):
            problem = "A digest, an edit or --replacing goes with one write."
            raise MemtendError("ERR_INVALID_FLAG", problem, "Name one id.")
        groups, answers = self._groups(ids), []
        for id_ in [*groups, *(id_ for id_ in ids if id_ not in groups)]:
            answer = Answer(self.name, id_, "park" if park else "approve", expect, text=text)
            if group := groups.get(id_):
                digest, others = group.as_shown(expect)
                others = _only(others, among)
                settles = [] if is_alone else [s for s in group.settled(others) if s.id not in ids]
                entry = None if replacing is None else group.replaced(replacing, expect)
                if replacing is not None:
                    self._refuse_another_entry(group, replacing)
                answer = answer._replace(expect=digest, settles=settles, replacing=entry)
            answers.append(answer)
        return settle(self._host, self._corpus, answers)

    def replacement(self, id_: str, entry: str) -> str:
        """Give the diff of this write in the place of an entry, which counts as seen."""
        if self.name != "memory":
            return super().replacement(id_, entry)
        host, replayer = self._host, Replayer(Draft(self._host))
        pieces = replayer.preview(pending.read_record(host, self.name, id_)).required().pieces
        for group in self._groups([id_]).values():
            self._refuse_another_entry(group, entry)
        store, text = see_entry(host, id_, entry)
        new = [piece.after for piece in pieces if piece.after]
        return entries_diff([text], new, host.path_of(store), replayer.secrets)

    def approve_as_shown(
        self,
        id_: str,
        digest: str | None,
        text: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
    ) -> Decided:
        if self.name == "memory":
            return self.approve_groups(
                self.require(id_), digest, text, park=park, replacing=replacing
            )
        refuse_parking(id_, park=park, replacing=replacing)
        repeats = _repeats_of(self._host, self.name, id_)
        return decide.approve(
            self._host, self.name, [id_], expect=digest, text=text, repeats=repeats
        )

    def approve_clean(self, among: Collection[str] | None = None) -> Decided:
        """Approve all that carry no warning, or only those `among` these ids.

        Each settles the members of its group that were shown, and that it surely outdates.
        """
        writes = queue.list_queue(self._host, self.name).pending if self.name == "memory" else ()
        clean = [w for w in _only(writes, among) if not (w.warnings or w.repeat_of)]
        if not any(write.members for write in clean):
            return decide.approve_clean(self._host, self.name, among)
        clean.sort(key=lambda write: (write.priority, write.created_at))
        answers = []
        for kin in queue.kin_of([write.id for write in clean], writes):
            group, write = Group(self._host, kin), kin[0]
            shown = group.as_shown(None)[1] if write.members else []
            beaten = [other for other in shown if other.advice == "reject" and other.warnings]
            answers.append(
                Answer(self.name, write.id, "approve", write.digest, group.settled(beaten))
            )
        return settle(self._host, self._corpus, answers)

    def approve_clean_as_shown(self, digests: Mapping[str, str]) -> Decided:
        """Approve these by their digests. One that has gained a warning, or has gone, is held."""
        own = {id_: own_digest(digest) or "" for id_, digest in digests.items()}
        done = decide.approve_clean(self._host, self.name, own.keys(), own)
        answered = {*done.decided, *(held.id for held in done.held)}
        skipped = (
            decide.NotDecided(id_, "ERR_STALE", "It now has a warning, or no longer waits.")
            for id_ in digests
            if id_ not in answered
        )
        return Decided(done.events, done.decided, (*done.held, *skipped), done.warnings)

    def reject(self, ids: Sequence[str], reason: str | None, expect: str | None = None) -> Decided:
        return decide.reject(self._host, self.name, ids, reason)

    def reject_as_shown(self, id_: str, digest: str | None, reason: str | None = None) -> Decided:
        if self.name == "memory":
            return self.reject_groups(self.require(id_), reason, digest)
        repeats = _repeats_of(self._host, self.name, id_)
        return decide.reject(self._host, self.name, [id_, *repeats], reason)

    def reject_groups(
        self,
        ids: Sequence[str],
        reason: str | None,
        expect: str | None = None,
        *,
        among: Collection[str] | None = None,
    ) -> Decided:
        """Reject these. A suggested winner takes with it what was shown of its group."""
        if self.name != "memory":
            return self.reject(ids, reason)
        groups, answers = self._groups(ids), []
        for id_ in ids:
            settles = []
            if group := groups.get(id_):
                others = group.as_shown(expect)[1] if group.was_winner(expect) else []
                settles = [one for one in group.settled(_only(others, among)) if one.id not in ids]
            answers.append(Answer(self.name, id_, "reject", settles=settles, reason=reason))
        return settle(self._host, self._corpus, answers)

    def reject_inapplicable(self) -> Decided:
        return decide.reject_inapplicable(self._host, self.name)

    def id_in(self, event: Event) -> str | None:
        return event.pending

    def require(self, id_: str) -> list[str]:
        _require_waiting(self._host, self.name, id_)
        return [id_]

    def text_to_edit(self, ids: Sequence[str]) -> str:
        return decide.text_to_edit(self._host, self.name, ids)

    def preview(self, ids: Sequence[str], text: str) -> tuple[str, list[Caution]]:
        return decide.preview_edit(self._host, self.name, ids, text)

    def _groups(self, ids: Sequence[str], *, may_be_older: bool = False) -> dict[str, Group]:
        """Give the group of each that can be read, oldest first. A listing `may_be_older`."""
        if len(ids) == 1 and not (may_be_older and "listed" in vars(self)):
            kins = [queue.recheck(self._host, ids[0])]
        else:
            listed = self.listed if may_be_older else queue.list_queue(self._host, self.name)
            kins = queue.kin_of(ids, listed.pending)
        groups = sorted(
            (Group(self._host, kin) for kin in kins if kin), key=lambda g: g.write.created_at
        )
        return {group.write.id: group for group in groups}

    def _refuse_another_entry(self, group: Group, wanted: str) -> None:
        """Refuse to overwrite any entry but the one that the write is known to contradict."""
        name, _, text = find_entry(self._host, wanted)
        rival, id_ = group.contradicted, group.write.id
        if rival is None or rival.name == name:
            return
        group.replaced(wanted, None)  # says so, if the entries have moved since they were shown
        secrets = secrets_of(self._host)
        lines = [
            f"{id_} contradicts {rival.name}, not {name}. Nothing was replaced.",
            f"{rival.name}: {' '.join(redact(rival.text, secrets).split())}",
            f"{name}: {' '.join(redact(text, secrets).split())}",
        ]
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "\n".join(lines),
            f"To replace {rival.name}, run: memtend approve {id_} --replacing '{rival.name}'",
            f"To overwrite {name}, reject the write and run: memtend memory replace OLD NEW",
        )

    def _as_diff(self, shown: Shown, group: Group | None) -> Diff:
        write = shown.write
        verb = "for" if shown.payload or write.action == "files" else write.action
        diff = Diff(
            change=_as_change(write),
            title=f"{verb} {write.target}",
            diff=shown.diff,
            digest=shown.digest,
            can_approve=bool(shown.diff),
            can_reword="\n+" in shown.diff.replace("\n+++ ", ""),
            payload=shown.payload,
            write=write,
        )
        if group is None or group.write.digest != shown.digest:
            return diff
        is_dangerous = any(warning.kind in DANGERS for warning in write.warnings)
        edits_a_file = write.action == "files" and "\n-" in shown.diff.replace("\n--- ", "")
        entry = group.contradicted
        return replace(
            diff,
            digest=group.digest,
            can_park=diff.can_reword and not (is_dangerous or edits_a_file),
            members=tuple(Member(other.id, other.change) for other in group.others),
            contradicted=entry and replace(entry, text=redact(entry.text, secrets_of(self._host))),
        )

    def _unreadable(self, record: Unreadable) -> Change:
        summary = f"{record.path} {record.reason}"
        return Change(
            record.id,
            self.name,
            summary,
            "Unreadable",
            warnings=(_UNREADABLE,),
            reason="It cannot be read.",
        )


def look_at(host: Host, subsystem: Subsystem, record_id: str, listed: Queue | None) -> Shown:
    """Work out a write's diff anew. A `listed` queue that agrees lends its warnings."""
    _require_waiting(host, subsystem, record_id)
    known = [write for write in listed.pending if write.id == record_id] if listed else []
    found = next(_with_diffs(host, known), None)
    return found or queue.show(host, subsystem, [record_id], is_shown=False)[0]


def _only(writes: Sequence[Waiting], among: Collection[str] | None) -> list[Waiting]:
    return [write for write in writes if among is None or write.id in among]


def _as_change(write: Waiting, repeats: Sequence[str] = ()) -> Change:
    return Change(
        id=write.id,
        kind=write.subsystem,
        summary=write.change,
        target=write.target,
        since=datetime.fromtimestamp(write.created_at, UTC),
        origin=write.origin,
        warnings=write.warnings,
        repeats=tuple(repeats),
        is_clean=not write.warnings,
        group=write.group,
        advice=write.advice,
        reason=write.reason,
        members=write.members,
        replaces=write.replaces,
    )


def _with_diffs(host: Host, writes: Iterable[Waiting]) -> Iterator[Shown]:
    """Give the diffs of those that still do what they did when they were listed."""
    replayer = Replayer(Draft(host))
    for write in writes:
        with suppress(MemtendError):
            preview = replayer.preview(pending.read_record(host, write.subsystem, write.id))
            if preview.digest == write.digest:
                yield queue.shown_as(write, preview, replayer.secrets)


def _require_waiting(host: Host, subsystem: Subsystem, record_id: str) -> None:
    """Insist on the whole id: once its write is decided, it must not pass for another's start."""
    if record_id not in pending.record_ids(host, subsystem):
        raise gone(record_id)
    if queue.resolve(host, subsystem, [record_id]) != [record_id]:
        path = pending.record_path(host, subsystem, record_id)
        raise MemtendError("ERR_STORAGE", f"{path} has no usable name.", "Rename or delete it.")


def _repeats_of(host: Host, subsystem: Subsystem, record_id: str) -> list[str]:
    _require_waiting(host, subsystem, record_id)
    writes = {r.id: whole_write(r, host) for r in pending.read_queue(host, subsystem)[0]}
    own = writes.pop(record_id, None)
    return [other for other, write in writes.items() if own and write == own]
