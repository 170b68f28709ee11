"""Change a host's files in the one safe way: lock, re-read, check, journal, write, record."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from memtend.core import actor
from memtend.core.errors import MemtendError, explained, storage_error
from memtend.core.files import locked
from memtend.hosts.find import locate
from memtend.hosts.host import Host
from memtend.hosts.state import hide_from_git, own_files
from memtend.store import governor, journal
from memtend.store.baseline import ensure_baseline, has_baseline, hash_ahead, read_baseline
from memtend.store.copies import pack_some, repacking
from memtend.store.credentials import guesses_that_left, read_watched, still_held
from memtend.store.draft import Draft
from memtend.store.ledger import PARK, REQUEST, Event, search
from memtend.store.skill_folders import locks_for

T = TypeVar("T")
_NOT_CLEARED = "It is done, but the disk refused the clearing up. Run any command again."


class Written(Struct, Generic[T], frozen=True):
    result: T
    events: tuple[Event, ...]
    warnings: tuple[str, ...]

    @property
    def event_ids(self) -> tuple[str, ...]:
        return tuple(event.id for event in self.events)


def open_host(
    home: Path | None = None,
    agent: str | None = None,
    *,
    may_be_empty: bool = False,
    project: Path | None = None,
) -> Host:
    """Find the host, and finish a change or a purge that a crash interrupted."""
    host = locate(home, agent, may_be_empty=may_be_empty, project=project)
    hide_from_git(host)
    if journal.journal_path(host).exists():
        with exclusive(host):
            pass
    purge_if_due(host)
    return host


def change(host: Host, edit: Callable[[Draft], T]) -> Written[T]:
    """Run `edit` on live state under the locks, then land all that it recorded, or nothing.

    If the agent is writing a skill that the edit changes, `edit` runs again once that is done.
    One that changes the jobs runs again under their lock.
    """
    hook, warnings = [], []
    try:
        hook = host.settings().checked().command("memtend.governor_hook")
    except MemtendError as error:
        warnings.append(f"{error.message} If it names a governor hook, that was not told.")
    with _drafted(host, edit) as (draft, result):
        status = governor.UNCONFIRMED if hook else governor.NONE
        by = actor.current()
        draft.events = [replace(event, governor=status, by=by) for event in draft.events]
        events = journal.commit(draft) if draft.events else []
        if journal.journal_path(host).exists():
            warnings.append(_NOT_CLEARED)
    if not events:
        return Written(result, (), ())
    warnings += _requests_told(draft)
    # Outside the locks: nothing slow may stall the agent, and a hook may call memtend.
    warnings += purge_if_due(host) or _guesses_kept(host, events)
    # If another process is packing, or packing fails, the copies stay as they are.
    with suppress(MemtendError, OSError), repacking(host, seconds=0):
        pack_some(host)
    if any(manifest.filed for manifest in draft.manifests):
        _index_notes(host)
    if hook:
        events, failures = _tell_governor(host, hook, events)
        warnings += failures
    return Written(result, tuple(events), tuple(warnings))


def _requests_told(draft: Draft) -> Iterator[str]:
    agent = draft.host.title
    for event, manifest in zip(draft.events, draft.manifests, strict=True):
        if event.action == REQUEST:
            yield (
                f"{event.target} was not edited, as {agent} regenerates it. The note "
                f"{draft.host.home / manifest.files[-1].path} asks {agent} for the change when "
                f"it next consolidates. To withdraw the request, run: memtend undo {event.id}"
            )


def _index_notes(host: Host) -> None:
    from memtend.store.note_index import update_index

    with suppress(MemtendError, OSError):  # the next search tries again
        update_index(host)


def purge_if_due(host: Host) -> list[str]:
    """Purge our files if a credential has left the agent's. Give a warning if that failed."""
    if not _is_purge_due(host):
        return []
    from memtend.store.purge import purge

    try:
        purge(host)
    except (MemtendError, OSError) as error:
        cause = explained(error).message
        return [f"A credential is still in memtend's copies. {cause} Run: memtend prune"]
    if search(host, "action", PARK):  # the purge took their index with the other caches
        _index_notes(host)
    return []


def _is_purge_due(host: Host) -> bool:
    watched = read_watched(host)
    if watched.confirmed or still_held(host, watched.held) != watched.held:
        return True
    with suppress(MemtendError):  # drift watch reports a damaged baseline
        if watched.spared:
            return not set(watched.spared) <= set(read_baseline(host).files.values())
    return False


def _guesses_kept(host: Host, events: Sequence[Event]) -> list[str]:
    """Offer to purge what only looks like a credential, in a rejected write or a removal."""
    removals = [
        event
        for event in events
        if event.action.endswith(".reject")
        or (event.before and not event.after)
        or (event.action == "drift.accept" and host.keeps_layout)
        or any(entry.before for entry in event.entries)
    ]
    with suppress(MemtendError):
        return [
            "What left seems to hold a credential. It is hidden, and kept so that you can undo. "
            f"To erase it for good, run: memtend purge {event.id}"
            for event, found in zip(removals, guesses_that_left(host, removals), strict=False)
            if found
        ]
    return []


@contextmanager
def _drafted(host: Host, edit: Callable[[Draft], T]) -> Iterator[tuple[Draft, T]]:
    """Make the draft, and hold the locks of all that it changes.

    The agent takes a skill's lock before the counters' lock. Holding the latter, we may only try
    for the former: if it is taken, we let go of everything, and wait for it in the agent's order.
    """
    awaited: set[Path] = set()
    while True:
        with ready_to_write(host, awaited), ExitStack() as locks:
            draft = Draft(host)
            result = edit(draft)
            jobs = _jobs_lock(draft)
            if not jobs <= awaited:  # the scheduler may have written the file since it was read
                awaited |= jobs
                continue
            needed = locks_for(draft) - awaited
            try:
                for path in needed:
                    locks.enter_context(locked(path, seconds=0))
            except MemtendError:
                awaited |= needed
                continue
            yield draft, result
            return


def _jobs_lock(draft: Draft) -> set[Path]:
    file = draft.host.library.jobs_file
    return {file.lock} if file and file.path in draft.written else set()


@contextmanager
def ready_to_write(host: Host, skill_locks: Collection[Path] = ()) -> Iterator[None]:
    """Hold the locks, with drift watch's baseline taken."""
    if not has_baseline(host):
        hash_ahead(host)
    with exclusive(host, skill_locks):
        ensure_baseline(host)
        yield


@contextmanager
def exclusive(host: Host, skill_locks: Collection[Path] = ()) -> Iterator[None]:
    """Shut out other memtend processes, and the agent's memory tool and usage counters."""
    try:
        with ExitStack() as locks:
            locks.enter_context(own_files(host))
            for path in (*sorted(skill_locks), *host.locks()):
                locks.enter_context(locked(path))
            journal.settle(host)
            yield
    except OSError as error:
        raise storage_error(error) from error


def _tell_governor(
    host: Host, hook: Sequence[str], events: Sequence[Event]
) -> tuple[list[Event], list[str]]:
    """Give the events with how their delivery went, and a warning for each that failed."""
    told = [replace(e, governor=governor.deliver(host, hook, e)) for e in events]
    warnings = [
        f"The governor hook {event.governor}. Event {event.id} stands in the local ledger only."
        for event in told
        if event.governor != governor.DELIVERED
    ]
    receipts = Draft(host, approval=events[0].approval)
    for event in told:
        receipts.record(governor.RECEIPT, event.id, governor=event.governor, by=event.by)
    try:
        with exclusive(host):
            journal.commit(receipts)
    except MemtendError as error:
        warnings.append(f"The governor's answer could not be recorded: {error.message}")
    return told, warnings
