"""Approve or reject a waiting change to skills. Either is one decision, which one undo reverses."""

from contextlib import suppress

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import encode_record
from memtend.gate.decide import Decided, names_digest, stated_reason
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.host import Host
from memtend.skills.library import Library
from memtend.skills.tidy.paths import rejection_path, waiting_path
from memtend.skills.tidy.replay import Look, Replay
from memtend.skills.tidy.tidying import (
    Rejection,
    Tidying,
    read_tidying,
)
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange
from memtend.store.writer import change

GROUP = "tidy"
"""Under this name the diffs that were shown are remembered."""


def approve(host: Host, id_: str, expect: str | None, edited: Tidying | None = None) -> Decided:
    """Apply it whole. `expect` is the digest that was read, and `edited` the owner's version."""

    def edit(draft: Draft) -> list[str]:
        look, tidying = Look(Library(host)), read_tidying(host, id_)
        if wanted := expect or last_seen(host, GROUP).get(id_):
            _check_unchanged(look, tidying, wanted)
        replay = Replay(look, draft, edited or tidying)
        draft.write(waiting_path(host, id_), None)
        _record(draft, "tidy.approve", tidying, reason=tidying.summary, edited=bool(edited))
        for name, edits in replay.repointed.entries.items():
            stored = draft.read_memory(name)
            draft.write_memory(name, stored.edited(edits))
            entries = [
                EntryChange(draft.keep(stored.entries[at]), draft.keep(text), at + 1, at)
                for at, text in edits.items()
            ]
            draft.record("tidy.repoint", name, entries=entries, reason=tidying.summary)
        return [f"Mend by hand: {dependant}." for dependant in replay.repointed.left]

    try:
        written = change(host, edit)
    except MemtendError as error:
        # The refusal shows the new diff, so the next approval means that one.
        if shown := (error.data or {}).get("digest"):
            remember(host, GROUP, shown={id_: str(shown)})
        raise
    remember(host, GROUP, gone={id_})
    return Decided(written.event_ids[:1], (id_,), (), (*written.result, *written.warnings))


def reject(host: Host, id_: str, reason: str | None) -> Decided:
    """Drop it, and do not propose the same again."""

    def edit(draft: Draft) -> None:
        library, path, tidying = Library(host), waiting_path(host, id_), None
        if draft.read(path) is None:
            raise MemtendError("ERR_NOT_FOUND", f"{id_} no longer waits.", "See: memtend review")
        with suppress(MemtendError):  # an unreadable record can be rejected too
            tidying = read_tidying(host, id_)
        draft.write(path, None)
        stated = stated_reason(reason, library.secrets)
        if tidying is None:
            draft.record("tidy.reject", "skills", pending=id_, reason=stated)
            return
        if not Look(library).why_stale(tidying):
            rejection = Rejection(clock.now(), tuple(tidying.questions))
            draft.write(rejection_path(host, id_), encode_record(rejection))
        _record(draft, "tidy.reject", tidying, reason=stated)

    written = change(host, edit)
    remember(host, GROUP, gone={id_})
    return Decided(written.event_ids, (id_,), (), written.warnings)


def _record(draft: Draft, action: str, tidying: Tidying, **fields: object) -> None:
    target = "skills" if tidying.kind == "retire" else tidying.skills[0]
    draft.record(action, target, None, pending=tidying.id, origin=tidying.origin, **fields)


def _check_unchanged(look: Look, tidying: Tidying, wanted: str) -> None:
    now = Replay(look, Draft(look.host), tidying)
    if not names_digest(wanted, now.digest):
        raise MemtendError(
            "ERR_STALE",
            f"What {tidying.id} would do has changed since it was seen. It would now do this:",
            f"If that is right, run again: memtend approve {tidying.id}",
            data={"diff": now.diff(look.library.secrets), "digest": now.digest},
        )
