"""Bind a decision on a memory write to the group, and the contradicted entry, that were shown.

A whole digest says what was shown: its second half covers them. Without one, what a list or a diff
last showed counts. Either way, a write that has arrived since stays in the queue.
"""

from collections.abc import Iterable, Mapping, Sequence

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.gate.queue import Waiting
from memtend.gate.settle import Replaced, Settled
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.host import Host
from memtend.hosts.staged import safe_label
from memtend.review.changes import Contradicted

_GROUPS = "groups"
_ENTRIES = "contradicted"
_HALF = 32


class Group:
    """A write with its exact repeats, and the others of its group with theirs."""

    def __init__(self, host: Host, kin: Sequence[Waiting]) -> None:
        self._host, self.kin = host, kin
        self.write = kin[0]
        original = self.write.repeat_of or self.write.id
        self.repeats = [one for one in kin[1:] if (one.repeat_of or one.id) == original]
        self.others = [one for one in kin[1:] if not one.repeat_of and one.id != original]
        """Oldest first."""
        self.contradicted = contradicted_by(host, self.write)

    @property
    def digest(self) -> str:
        if not (self.others or self.contradicted):
            return self.write.digest
        shown = [(one.id, one.digest) for one in self.others], self.contradicted, self.write.group
        return self.write.digest[:_HALF] + digest(repr(shown))[:_HALF]

    def as_shown(self, expect: str | None) -> tuple[str | None, list[Waiting]]:
        """Give the digest that the write itself must have, and the others that were in view."""
        if expect is None or len(expect) <= _HALF:
            seen = last_seen(self._host, _GROUPS)
            key = seen.get(self.write.id, "").partition(" ")[0]
            return expect, [one for one in self.others if seen.get(one.id) == _sight(key, one)]
        # If its group is no longer what was shown, it is decided alone.
        return own_digest(expect), self.others if expect == self.digest else []

    def was_winner(self, expect: str | None) -> bool:
        if self.write.group != self.write.id:
            return False
        if expect is not None and len(expect) > _HALF:
            return expect == self.digest
        key = last_seen(self._host, _GROUPS).get(self.write.id, "").partition(" ")[0]
        return key.startswith(f"{digest(self.write.id)[:8]}:")

    def settled(self, others: Iterable[Waiting], reason: str | None = None) -> list[Settled]:
        """List what leaves the queue with it: its repeats, these others, and theirs."""
        ids, own = {one.id for one in others}, self.write.id
        rest = [one for one in self.kin[1:] if (one.repeat_of or one.id) in ids]
        return [
            *(Settled(one.id, one.digest, reason or f"a repeat of {own}") for one in self.repeats),
            *(Settled(one.id, one.digest, reason or f"settled with {own}") for one in rest),
        ]

    def replaced(self, name: str, expect: str | None) -> Replaced:
        """Find the entry that the owner names. It must still be the one that they saw."""
        name, store, text = find_entry(self._host, name)
        if expect is not None and len(expect) > _HALF:
            is_changed = expect not in (self.digest, self.write.digest)
        else:
            seen_name, _, key = (
                last_seen(self._host, _ENTRIES).get(self.write.id, "").rpartition(" ")
            )
            is_changed = seen_name == name and key != digest(text)
        if is_changed:
            problem = f"{name}, or {self.write.id} or its group, has changed since it was seen."
            raise MemtendError("ERR_STALE", problem, f"Read it again: memtend diff {self.write.id}")
        return Replaced(store, text)


def own_digest(expect: str | None) -> str | None:
    """Give the part of a digest that is about the write itself."""
    return expect and expect[:_HALF]


def note_shown(host: Host, writes: Sequence[Waiting], waiting: Iterable[str]) -> None:
    """Remember that these writes were shown side by side, with the entries that they contradict."""
    keys = {w.id: f"{digest(w.id)[:8]}:{digest(repr(w.members))[:8]}" for w in writes if w.members}
    groups = {w.id: _sight(keys[w.group], w) if w.group in keys else "" for w in writes}
    entries = {
        write.id: f"{entry.name} {digest(entry.text)}" if entry else ""
        for write in writes
        for entry in [contradicted_by(host, write)]
    }
    ids = set(waiting)
    for name, sights in ((_GROUPS, groups), (_ENTRIES, entries)):
        _remember(host, name, sights, ids)


def see_entry(host: Host, record_id: str, wanted: str) -> Replaced:
    """Read the entry that a write is to replace. An earlier sight of that entry stands."""
    name, store, text = find_entry(host, wanted)
    if last_seen(host, _ENTRIES).get(record_id, "").rpartition(" ")[0] != name:
        remember(host, _ENTRIES, shown={record_id: f"{name} {digest(text)}"})
    return Replaced(store, text)


def _remember(host: Host, name: str, sights: Mapping[str, str], waiting: set[str]) -> None:
    gone = {id_ for id_ in last_seen(host, name) if id_ not in waiting or sights.get(id_) == ""}
    remember(host, name, shown={id_: sight for id_, sight in sights.items() if sight}, gone=gone)


def _sight(key: str, write: Waiting) -> str:
    return f"{key} {write.digest[:16]}"


def contradicted_by(host: Host, write: Waiting) -> Contradicted | None:
    if write.replaces is None:
        return None
    name, _, text = find_entry(host, write.replaces)
    return Contradicted(name, text)


def find_entry(host: Host, wanted: str) -> tuple[str, str, str]:
    """Give the name, the document and the text of an entry such as "MEMORY §3" or "user 2"."""
    from memtend.trim.advice import canonical_name

    name = canonical_name(wanted, host.documents)
    store, _, number = name.rpartition(" §")
    entries = host.read(store).entries if store in host.documents else ()
    if not (number.isdecimal() and 0 < int(number) <= len(entries)):
        problem = f"There is no entry {safe_label(wanted)!r}."
        raise MemtendError("ERR_NOT_FOUND", problem, "Name one as in: memtend memory list")
    return name, store, entries[int(number) - 1]
