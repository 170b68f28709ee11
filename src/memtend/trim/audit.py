"""The audit: a dated list of flags. It never changes a store."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError, storage_error
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest, printable
from memtend.judge.finding import Category
from memtend.judge.relation import RULES, open_judge
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.writer import own_files
from memtend.trim.diagnosis import Diagnosis, diagnose
from memtend.trim.snapshot import Entry, Snapshot, take_snapshot

WARN_PERCENT = 90


class Usage(Record, frozen=True):
    chars: int
    ceiling: int
    entries: int


class Flag(Record, frozen=True):
    store: Store
    index: int
    category: Category
    reason: str


class Audit(Record, frozen=True):
    profile: str
    at: datetime
    as_of: datetime
    stores: dict[Store, Usage]
    flags: tuple[Flag, ...]
    fingerprint: str
    """Equal for two audits that flag the same texts for the same kinds of rot."""
    warnings: tuple[str, ...]
    path: str | None
    judge: str = RULES


def examine(snapshot: Snapshot) -> Audit:
    """An audit that is not saved."""
    judge = open_judge()
    cases = diagnose(snapshot, judge=judge)
    return Audit(
        profile=printable(str(snapshot.profile.home)),
        at=clock.now(),
        as_of=snapshot.now,
        stores={
            store: Usage(file.chars, snapshot.ceilings[store], len(file.entries))
            for store, file in snapshot.files.items()
        },
        flags=tuple(flags_of(cases)),
        fingerprint=fingerprint_of(cases),
        warnings=(*snapshot.warnings, *filter(None, [judge.warning]), *_nearly_full(snapshot)),
        path=None,
        judge=judge.name,
    )


def audit(profile: Profile, now: datetime) -> Audit:
    found = examine(take_snapshot(profile, now))
    path = _folder(profile) / f"{found.at.date()}.json"
    result = msgspec.structs.replace(found, path=printable(str(path)))
    try:
        with own_files(profile):
            save_record(path, result)
    except OSError as error:
        warning = f"The flag list was not saved. {storage_error(error).message}"
        return msgspec.structs.replace(result, path=None, warnings=(*result.warnings, warning))
    return result


def latest_audit(profile: Profile) -> Audit | None:
    newest = max(_folder(profile).glob("*.json"), default=None)
    try:
        return load_record(newest, Audit) if newest else None
    except MemtendError:
        return None  # the next audit replaces it, and without one nothing is skipped


def flags_of(cases: Mapping[Entry, Diagnosis]) -> Iterable[Flag]:
    for entry, case in cases.items():
        for category in case.categories:
            reasons = (f.reason for f, _ in case.findings if f.category == category)
            yield Flag(entry.store, entry.index, category, " ".join(reasons))


def fingerprint_of(cases: Mapping[Entry, Diagnosis]) -> str:
    flagged = (
        f"{e.store} {e.digest} {kind}" for e, case in cases.items() for kind in case.categories
    )
    return digest("\n".join(sorted(flagged)))


def _nearly_full(snapshot: Snapshot) -> Iterable[str]:
    for store in STORES:
        chars, ceiling = snapshot.files[store].chars, snapshot.ceilings[store]
        if chars * 100 >= ceiling * WARN_PERCENT:
            percent = chars * 100 // ceiling
            yield f"{store}.md is {percent}% full ({chars:,} of {ceiling:,} characters)."


def _folder(profile: Profile) -> Path:
    return profile.state / "audits"
