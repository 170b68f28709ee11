"""Clear what finished sessions left behind. A log that holds operations is never removed."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.compose import instant
from memtend.corpus.folder_lock import is_held
from memtend.corpus.sessions import STALE_SECONDS, log_path, read_log, session_lock
from memtend.corpus.store import Corpus

_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(ms|s|m|h|d|w)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LEGACY_REFS = "refs/memhtml/sessions/"


class Pruned(Record, frozen=True):
    dry_run: bool
    cutoff: str
    older_than_ms: int
    indexes: dict[str, int]
    refs: dict[str, int]
    locks: dict[str, int]
    logs: dict[str, int]
    unlanded: list[str]
    busy: list[str]
    unreadable: list[str]
    older_than: str


def prune(corpus: Corpus, older_than: str, now: datetime, *, dry_run: bool) -> Pruned:
    age = _duration(older_than)
    cutoff = now - min(age, now - datetime.fromtimestamp(0, UTC))
    tallies = {"count": 0, "bytes": 0}, {"count": 0}, {"count": 0}, {"count": 0}
    milliseconds = round(age.total_seconds() * 1000)
    report = Pruned(dry_run, instant(cutoff), milliseconds, *tallies, [], [], [], older_than)
    refs = dict(_legacy_refs(corpus))
    files = (p for suffix in ("json", "idx", "lock") for p in corpus.sessions.glob(f"*.{suffix}"))
    for session in sorted({*refs, *(path.stem for path in files)}):
        own = [corpus.sessions / f"{session}.{suffix}" for suffix in ("json", "idx", "lock")]
        times = [path.stat().st_mtime for path in own if path.exists()] or [refs.get(session, 0)]
        touched = datetime.fromtimestamp(max(times), UTC)
        if is_held(own[2], STALE_SECONDS):
            report.busy.append(session)
        elif touched <= cutoff or clock.is_future(touched):
            if own[2].exists():
                report.locks["count"] += 1
            with nullcontext() if dry_run else session_lock(corpus, session):
                _clear(corpus, session, session in refs, report)
    return report


def _clear(corpus: Corpus, session: str, has_ref: bool, report: Pruned) -> None:
    try:
        log = read_log(corpus, session)
    except MemtendError:
        report.unreadable.append(session)
        return
    if log and (log.ops or log.pending):
        report.unlanded.append(session)
        return
    if log:
        report.logs["count"] += 1
    if has_ref:
        report.refs["count"] += 1
    if (index := corpus.sessions / f"{session}.idx").exists():
        report.indexes["count"] += 1
        report.indexes["bytes"] += index.stat().st_size
    if not report.dry_run:
        index.unlink(missing_ok=True)
        log_path(corpus, session).unlink(missing_ok=True)
        if has_ref:
            corpus.git.run("update-ref", "-d", _LEGACY_REFS + session)


def _legacy_refs(corpus: Corpus) -> Iterator[tuple[str, float]]:
    listed = corpus.git.text(
        "for-each-ref", "--format=%(refname) %(committerdate:unix)", _LEGACY_REFS
    )
    for name, _, time in (line.partition(" ") for line in listed.splitlines()):
        if "/" not in (session := name.removeprefix(_LEGACY_REFS)):
            yield session, float(time or 0)


def _duration(text: str) -> timedelta:
    if not (match := _DURATION.fullmatch(text.strip().lower())):
        raise MemtendError(
            "ERR_INVALID_FLAG", f"{text[:40]!r} is not a duration.", "Give a unit: 7d, 12h or 30m."
        )
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])
