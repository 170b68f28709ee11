"""Clear away our files that have served their turn, and erase a confirmed credential."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.files import TEMPORARY_SUFFIX
from memtend.core.records import Record, load_record
from memtend.hosts.host import Host
from memtend.hosts.staged import safe_label
from memtend.hosts.state import own_files
from memtend.review.recall import index_path
from memtend.store import ledger, pending
from memtend.store.credentials import guesses_that_left, note_confirmed
from memtend.store.note_index import note_index_path
from memtend.store.purge import purge
from memtend.store.writer import exclusive
from memtend.trim.choices import read_choices

Kind = Literal["proposal", "audit", "evidence", "cache", "temporary"]

_KEPT_FOR: dict[Kind, timedelta] = {
    "proposal": timedelta(days=30),
    "audit": timedelta(days=90),
    "evidence": timedelta(days=30),
    "cache": timedelta(days=30),
    "temporary": timedelta(days=1),
}


class Cleared(Record, frozen=True):
    kind: Kind
    path: str
    bytes: int


class Pruned(Record, frozen=True):
    dry_run: bool
    removed: tuple[Cleared, ...]
    freed_bytes: int
    purged: int
    """How many credentials that had left the agent's files were still in ours."""


class _Dated(Record, frozen=True):
    created_at: datetime | None = None
    at: datetime | None = None


def prune(host: Host, now: datetime, *, dry_run: bool = False) -> Pruned:
    """Delete old files, which undo and recall never need. Also pack copies and purge secrets."""
    old = list(_old(host, now))
    freed = sum(cleared.bytes for cleared in old)
    if dry_run:
        return Pruned(True, tuple(old), freed, 0)
    with exclusive(host):  # so that no interrupted change still needs a temporary file
        for path in (host.home / cleared.path for cleared in old):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    return Pruned(False, tuple(old), freed, purge(host))


def _old(host: Host, now: datetime) -> Iterator[Cleared]:
    for kind, path in _candidates(host):
        with suppress(FileNotFoundError):  # another process was using it, and is done
            if now - _made_at(kind, path) > _KEPT_FOR[kind]:
                size = sum(file.stat().st_size for file in _files(path))
                yield Cleared(kind, host.name_of(path), size)


def _candidates(host: Host) -> Iterator[tuple[Kind, Path]]:
    """Give all that may go once it is old. The latest proposal and audit stay at any age."""
    latest, waiting = read_choices(host).latest_proposal, pending.record_ids(host, "skills")
    for path in sorted(host.state.glob("proposals/*.json")):
        if path.stem != latest:
            yield "proposal", path
    today = f"{clock.now():%Y-%m-%d}"  # a wrong clock's audit must not pass for the latest
    for path in sorted(p for p in host.state.glob("audits/*.json") if p.stem <= today)[:-1]:
        yield "audit", path
    for path in sorted(host.state.glob("evidence/*.json")):
        if path.stem not in waiting:
            yield "evidence", path
    indexes = index_path(host).name, note_index_path(host).name
    for path in sorted(host.cache.glob("[!.]*")):
        if path.suffix != ".lock" and not path.name.startswith(indexes):
            yield "cache", path
    for path in sorted(host.state.rglob(f".*{TEMPORARY_SUFFIX}")):
        yield "temporary", path


def _made_at(kind: Kind, path: Path) -> datetime:
    """Go by the time that a record states, as a copy or a checkout changes its file's time."""
    if kind in ("proposal", "audit"):
        with suppress(MemtendError):
            dated = load_record(path, _Dated) or _Dated()
            if stated := dated.created_at or dated.at:
                return stated
    times = (datetime.fromtimestamp(file.stat().st_mtime, UTC) for file in _files(path))
    return max(times, default=clock.now())


def _files(path: Path) -> list[Path]:
    return [file for file in (path, *path.glob("**/*")) if file.is_file()]


class Purged(Record, frozen=True):
    event: str
    purged: int
    """How many values were erased. One that is also a file's name is not."""


def purge_event(host: Host, event_id: str) -> Purged:
    """Erase from all our files whatever is hidden in the text that this event took out."""
    prefix = event_id.strip().lower()
    events = ledger.search(host, "id", prefix) if prefix else []
    if len(events) != 1:
        problem = f"{len(events)} events start with" if events else "No event has the id"
        raise MemtendError(
            "ERR_NOT_FOUND", f"{problem} {safe_label(event_id)!r}.", "See: memtend log"
        )
    erasures = next(guesses_that_left(host, events))
    with own_files(host):
        note_confirmed(host, erasures)
    return Purged(events[0].id, purge(host))
