"""Staged writes for a reviewer who is not at a terminal.

Such a reviewer may fetch what nobody reads, so a look is never recorded as one. Instead, each
approval brings the digest of the diff that was displayed.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from memtend.core.errors import MemtendError
from memtend.gate import decide
from memtend.gate.queue import Queue, Shown, Waiting, resolve, show, shown_as
from memtend.gate.replay import Replayer
from memtend.gate.unfamiliar import whole_write
from memtend.hosts.hermes import pending
from memtend.hosts.hermes.pending import Subsystem
from memtend.hosts.host import Host
from memtend.store.draft import Draft


def look_at(host: Host, subsystem: Subsystem, record_id: str, listed: Queue | None) -> Shown:
    """The diff is always worked out anew. A `listed` queue that agrees lends its warnings."""
    require_waiting(host, subsystem, record_id)
    known = [write for write in listed.pending if write.id == record_id] if listed else []
    found = next(with_diffs(host, known), None)
    return found or show(host, subsystem, [record_id], is_shown=False)[0]


def with_diffs(host: Host, writes: Sequence[Waiting]) -> Iterator[Shown]:
    """Those that still do what they did when they were listed."""
    replayer = Replayer(Draft(host))
    for write in writes:
        with suppress(MemtendError):
            preview = replayer.preview(pending.read_record(host, write.subsystem, write.id))
            if preview.digest == write.digest:
                yield shown_as(write, preview, replayer.secrets)


def approve_as_shown(
    host: Host, subsystem: Subsystem, record_id: str, digest: str, text: str | None
) -> decide.Decided:
    require_waiting(host, subsystem, record_id)
    repeats = _repeats_of(host, subsystem, record_id)
    return decide.approve(host, subsystem, [record_id], expect=digest, text=text, repeats=repeats)


def approve_clean_as_shown(
    host: Host, subsystem: Subsystem, digests: Mapping[str, str]
) -> decide.Decided:
    """One that has gained a warning since, or has gone, is reported as held."""
    done = decide.approve_clean(host, subsystem, digests.keys(), digests)
    answered = {*done.decided, *(held.id for held in done.held)}
    skipped = (
        decide.NotDecided(record_id, "ERR_STALE", "It now has a warning, or no longer waits.")
        for record_id in digests
        if record_id not in answered
    )
    return decide.Decided(done.events, done.decided, (*done.held, *skipped), done.warnings)


def reject_with_repeats(
    host: Host, subsystem: Subsystem, record_id: str, reason: str | None
) -> decide.Decided:
    require_waiting(host, subsystem, record_id)
    repeats = _repeats_of(host, subsystem, record_id)
    return decide.reject(host, subsystem, [record_id, *repeats], reason)


def require_waiting(host: Host, subsystem: Subsystem, record_id: str) -> None:
    """The whole id: once its write is decided, it must not pass for the start of another."""
    if record_id not in pending.record_ids(host, subsystem):
        raise MemtendError(
            "ERR_NOT_FOUND", f"{record_id[:40]} no longer waits.", "It was decided elsewhere."
        )
    if resolve(host, subsystem, [record_id]) != [record_id]:
        path = pending.record_path(host, subsystem, record_id)
        raise MemtendError("ERR_STORAGE", f"{path} has no usable name.", "Rename or delete it.")


def _repeats_of(host: Host, subsystem: Subsystem, record_id: str) -> list[str]:
    writes = {r.id: whole_write(r) for r in pending.read_queue(host, subsystem)[0]}
    own = writes.pop(record_id, None)
    return [other for other, write in writes.items() if own and write == own]
