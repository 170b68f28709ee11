"""Approve or reject staged writes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.gate.amend import amended
from memtend.gate.cautions import Inspector
from memtend.gate.queue import list_queue, resolve
from memtend.gate.replay import INAPPLICABLE, Preview, Replayer
from memtend.gate.sightings import last_seen, remember
from memtend.gate.writes import Effect, texts_in
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.hosts.staged import Subsystem, stated_target
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.store.writer import change
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import redact, secret_values

_REASON_CHARS = 500
_LEAST_DIGEST = 8


class NotDecided(Record, frozen=True):
    id: str
    code: str
    reason: str
    diff: str | None = None
    digest: str | None = None


class Decided(Record, frozen=True):
    events: tuple[str, ...]
    decided: tuple[str, ...]
    held: tuple[NotDecided, ...]
    warnings: tuple[str, ...]


@dataclass
class _Report:
    failures: dict[str, MemtendError] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def approve(
    host: Host,
    subsystem: Subsystem,
    wanted: Sequence[str],
    *,
    expect: str | None = None,
    text: str | None = None,
    repeats: Sequence[str] = (),
) -> Decided:
    """`expect` is the digest of the diff that was read, and `text` the reviewer's own wording.

    The `repeats` of the write leave the queue with it.
    """
    ids = resolve(host, subsystem, wanted)
    if len(ids) > 1 and (expect is not None or text is not None):
        raise MemtendError(
            "ERR_INVALID_FLAG", "A digest or an edit goes with one write.", "Name one id."
        )
    return _approve(
        host, subsystem, dict.fromkeys(ids, expect), text, dict.fromkeys(repeats, ids[0])
    )


def approve_clean(
    host: Host,
    subsystem: Subsystem,
    among: Collection[str] | None = None,
    expect: Mapping[str, str] = {},
) -> Decided:
    """All that carry no warning. Their repeats are dropped, so that none applies twice."""
    queue = list_queue(host, subsystem).pending
    offered = (write for write in queue if among is None or write.id in among)
    clean = {w.id: expect.get(w.id, w.digest) for w in offered if not (w.warnings or w.repeat_of)}
    repeats = {write.id: write.repeat_of for write in queue if write.repeat_of in clean}
    return _approve(host, subsystem, clean, None, repeats)


def reject(
    host: Host, subsystem: Subsystem, wanted: Sequence[str], reason: str | None = None
) -> Decided:
    return _reject(host, subsystem, resolve(host, subsystem, wanted), reason)


def reject_inapplicable(host: Host, subsystem: Subsystem) -> Decided:
    queue = list_queue(host, subsystem).pending
    dead = [write.id for write in queue if any(c.kind == INAPPLICABLE for c in write.warnings)]
    return _reject(host, subsystem, dead, "it no longer applies")


def _approve(
    host: Host,
    subsystem: Subsystem,
    expected: Mapping[str, str | None],
    text: str | None,
    repeats: Mapping[str, str | None],
) -> Decided:
    # Before the locks are taken, as it may load the local models.
    cautions = [] if text is None else _cautions_about(host, subsystem, next(iter(expected)), text)

    def edit(draft: Draft, report: _Report) -> None:
        replayer, seen = Replayer(draft), last_seen(host, subsystem)
        previews = []
        for record_id in expected:
            try:
                previews.append(replayer.preview(pending.read_record(host, subsystem, record_id)))
            except MemtendError as error:
                report.failures[record_id] = error
        for preview in sorted(previews, key=lambda preview: preview.record.created_at):
            record = preview.record
            try:
                _approve_one(
                    replayer,
                    preview,
                    _first_given(expected[record.id], seen.get(record.id), record.base_hash),
                    text,
                )
            except MemtendError as error:
                report.failures[record.id] = error
        for record_id, original in repeats.items():
            if original not in report.failures and draft.exists(
                pending.record_path(host, subsystem, record_id)
            ):
                _remove(draft, subsystem, record_id, f"{subsystem}.drop", f"a repeat of {original}")
        report.warnings += [*cautions, *replayer.warnings] if draft.events else []

    return _decide(host, subsystem, edit)


def _cautions_about(host: Host, subsystem: Subsystem, record_id: str, text: str) -> list[str]:
    replayer = Replayer(Draft(host))
    try:
        edited = amended(replayer.preview(pending.read_record(host, subsystem, record_id)), text)
    except MemtendError:
        return []  # the approval fails in the same way, and says so
    cautions = Inspector(replayer).cautions(replayer.preview(edited))
    return [f"Your text: {caution.message}" for caution in cautions]


def _first_given(*digests: str | None) -> str | None:
    return next((digest for digest in digests if digest is not None), None)


def _approve_one(
    replayer: Replayer, first: Preview, expected: str | None, text: str | None
) -> None:
    """`first` is its preview before any other write of this call was applied."""
    draft, record = replayer.draft, first.record
    now, fork = replayer.attempt(record)
    _check_unchanged(replayer, first, now, expected)
    path = pending.record_path(draft.host, record.subsystem, record.id)
    if draft.read(path) is None:
        raise MemtendError("ERR_NOT_FOUND", f"{record.id} was decided elsewhere just now.")
    effect = replayer.adopt(now, fork) if text is None else replayer.apply(amended(now, text))
    draft.write(path, None)
    draft.record(
        f"{record.subsystem}.approve",
        effect.target,
        entries=effect.entries,
        pending=record.id,
        origin=record.origin,
        edited=text is not None,
    )


def names_digest(given: str, digest: str) -> bool:
    """Whether this is the digest, or enough of its start."""
    return len(given) >= _LEAST_DIGEST and digest.startswith(given)


def _check_unchanged(
    replayer: Replayer, first: Preview, now: Preview, expected: str | None
) -> None:
    record = first.record
    is_as_seen = expected is None or names_digest(expected, first.digest)
    if now.error and now.error.code == "ERR_NOT_FOUND" and not is_as_seen:
        message, way_out = f"{record.id} no longer applies. {now.error.message}", "Reject it."
    else:
        effect = now.required()
        is_as_first = first.effect is None or _lines(first.effect) == _lines(effect)
        if not effect.pieces or (is_as_seen and is_as_first):
            return
        message = f"{record.id} or its target has changed since it was seen. It would now do this:"
        way_out = f"If that is right, run again: memtend {record.subsystem} approve {record.id}"
    data = {"diff": now.diff(replayer.secrets), "digest": now.digest}
    raise MemtendError("ERR_STALE", message, way_out, data=data)


def _lines(effect: Effect) -> list[tuple[list[str], list[str]]]:
    """Two patches to one file, approved together, each still change just the lines shown."""
    return [changed_lines(piece.before or "", piece.after or "") for piece in effect.pieces]


def _reject(host: Host, subsystem: Subsystem, ids: Sequence[str], reason: str | None) -> Decided:
    def edit(draft: Draft, report: _Report) -> None:
        secrets = Replayer(draft).secrets
        for record_id in ids:
            try:
                stated = _without_secrets(draft, subsystem, record_id, reason, secrets)
                _remove(draft, subsystem, record_id, f"{subsystem}.reject", stated)
            except MemtendError as error:
                report.failures[record_id] = error

    return _decide(host, subsystem, edit)


def _without_secrets(
    draft: Draft, subsystem: Subsystem, record_id: str, reason: str | None, secrets: Collection[str]
) -> str | None:
    """Redact a reason, also of what the write itself labels. The ledger is never rewritten."""
    if not reason:
        return None
    own = set[str]()
    with suppress(MemtendError):
        record = pending.read_record(draft.host, subsystem, record_id)
        own = secret_values("\n".join(texts_in(record.payload)))
    return redact(printable(reason), own.union(secrets))[:_REASON_CHARS]


def _remove(
    draft: Draft, subsystem: Subsystem, record_id: str, action: str, reason: str | None
) -> None:
    path = pending.record_path(draft.host, subsystem, record_id)
    if path.is_symlink() or printable(record_id) != record_id:
        raise MemtendError(
            "ERR_STORAGE", f"{printable(str(path))} is no ordinary record.", "Delete it by hand."
        )
    if draft.read(path) is None:
        raise MemtendError("ERR_NOT_FOUND", f"{record_id} no longer waits.", "See: memtend review")
    target, origin = str(subsystem), None
    try:
        record = pending.read_record(draft.host, subsystem, record_id)
    except MemtendError:
        pass  # an unreadable record can be rejected too
    else:
        target, origin = redactor_of(draft.host).name(stated_target(record)), record.origin
    draft.write(path, None)
    draft.record(action, target, pending=record_id, origin=origin, reason=reason)


def _decide(host: Host, subsystem: Subsystem, edit: Callable[[Draft, _Report], None]) -> Decided:
    def reported(draft: Draft) -> _Report:
        report = _Report()
        edit(draft, report)
        return report

    written = change(host, reported)
    report = written.result
    held = tuple(
        msgspec.convert(
            {"id": id_, "code": error.code, "reason": error.message, **(error.data or {})},
            NotDecided,
        )
        for id_, error in report.failures.items()
    )
    decided = tuple(str(event.pending) for event in written.events)
    # The refusal shows the new diff, so the next approval means that one.
    remember(host, subsystem, shown={h.id: h.digest for h in held if h.digest}, gone=set(decided))
    result = Decided(
        tuple(e.id for e in written.events), decided, held, (*report.warnings, *written.warnings)
    )
    if held and not decided:
        first = next(iter(report.failures.values()))
        data = msgspec.to_builtins(result) | dict(first.data or {})
        message = "\n".join(f"{h.id}: {h.reason}" for h in held) if len(held) > 1 else first.message
        raise MemtendError(first.code, message, *first.suggestions, data=data)
    return result
