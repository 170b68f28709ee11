"""Approve or reject staged writes, or approve one in the reviewer's own words."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import printable, unix_lines
from memtend.gate.cautions import Caution, Inspector
from memtend.gate.file_replay import with_first_file
from memtend.gate.queue import list_queue, resolve
from memtend.gate.replay import INAPPLICABLE, Preview, Replayer
from memtend.gate.sightings import last_in_view, remember
from memtend.gate.writes import (
    FileWrite,
    MemoryWrite,
    Operation,
    SkillWrite,
    Write,
    payload_of,
    texts_in,
)
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.hosts.staged import Staged, Subsystem, invalid, stated_target
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.store.pending import read_record
from memtend.store.writer import change
from memtend.text.secrets.find import PLACEHOLDER, redact, secret_values

_REASON_CHARS = 500
_LEAST_DIGEST = 8
_SEPARATOR = "\n§\n"
"""Stands between the texts of a batch in the reviewer's editor."""


class NotDecided(Record, frozen=True):
    id: str
    code: str
    reason: str
    diff: str | None = None
    digest: str | None = None


class Decided(Record, frozen=True, omit_defaults=True):
    events: tuple[str, ...]
    decided: tuple[str, ...]
    held: tuple[NotDecided, ...]
    warnings: tuple[str, ...]
    settled: tuple[str, ...] = ()
    """Those of the `decided` that only left the queue with another."""


class Report(NamedTuple):
    failures: dict[str, MemtendError]
    warnings: Sequence[str] = ()


def approve(
    host: Host,
    subsystem: Subsystem,
    wanted: Sequence[str],
    *,
    expect: str | None = None,
    text: str | None = None,
    repeats: Sequence[str] = (),
) -> Decided:
    """Apply these writes. `expect` is the digest that was read, and `text` a wording of one's own.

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
    """Approve all that carry no warning, rules first. Their exact repeats are dropped."""
    queue = list_queue(host, subsystem).pending
    offered = (write for write in queue if among is None or write.id in among)
    clean = {w.id: expect.get(w.id, w.digest) for w in offered if not (w.warnings or w.repeat_of)}
    repeats = {write.id: write.repeat_of for write in queue if write.repeat_of in clean}
    return _approve(host, subsystem, clean, None, repeats, {w.id: w.priority for w in queue})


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
    priorities: Mapping[str, int] = {},
) -> Decided:
    # Before the locks are taken, as it may load the local models.
    cautions = [] if text is None else cautions_about(host, subsystem, next(iter(expected)), text)

    def edit(draft: Draft) -> Report:
        replayer, seen = Replayer(draft), last_in_view(host, subsystem)
        previews, failures = [], {}
        for record_id in expected:
            try:
                previews.append(replayer.preview(pending.read_record(host, subsystem, record_id)))
            except MemtendError as error:
                failures[record_id] = error
        previews.sort(key=lambda p: (priorities.get(p.record.id, 0), p.record.created_at))
        for preview in previews:
            record = preview.record
            if (digest := expected[record.id]) is None:
                digest = seen.get(record.id, record.base_hash)
            try:
                approve_one(replayer, preview, digest, text)
            except MemtendError as error:
                failures[record.id] = error
        for record_id, original in repeats.items():
            path = pending.record_path(host, subsystem, record_id)
            if original not in failures and draft.exists(path):
                remove(draft, subsystem, record_id, f"{subsystem}.drop", f"a repeat of {original}")
        return Report(failures, [*cautions, *replayer.warnings] if draft.events else ())

    return land(host, [subsystem], edit)


def cautions_about(host: Host, subsystem: Subsystem, record_id: str, text: str) -> list[str]:
    replayer = Replayer(Draft(host))
    try:
        edited = amended(replayer.preview(pending.read_record(host, subsystem, record_id)), text)
    except MemtendError:
        return []  # the approval fails in the same way, and says so
    cautions = Inspector(replayer).cautions(replayer.preview(edited))
    return [f"Your text: {caution.message}" for caution in cautions]


def approve_one(
    replayer: Replayer,
    first: Preview,
    expected: str | None,
    text: str | None,
    *,
    is_edited: bool = False,
) -> None:
    """Apply one write. `first` is its preview before any other write of this call was applied."""
    draft, record = replayer.draft, first.record
    now, fork = replayer.attempt(record)
    check_unchanged(replayer, first, now, expected)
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
        edited=is_edited or text is not None,
    )


def names_digest(given: str, digest: str) -> bool:
    """Tell whether this is the digest, or enough of its start."""
    return len(given) >= _LEAST_DIGEST and digest.startswith(given)


def check_unchanged(replayer: Replayer, first: Preview, now: Preview, expected: str | None) -> None:
    record = first.record
    is_as_seen = expected is None or names_digest(expected, first.digest)
    if now.error and now.error.code == "ERR_NOT_FOUND" and not is_as_seen:
        message, way_out = f"{record.id} no longer applies. {now.error.message}", "Reject it."
    else:
        effect = now.required()
        # Two patches to one file, approved together, each still change just the lines shown.
        is_as_first = first.effect is None or first.effect.changed_lines() == effect.changed_lines()
        if not effect.pieces or (is_as_seen and is_as_first):
            return
        message = f"{record.id} or its target has changed since it was seen. It would now do this:"
        way_out = f"If that is right, run again: memtend {record.subsystem} approve {record.id}"
    data = {"diff": now.diff(replayer.secrets), "digest": now.digest}
    raise MemtendError("ERR_STALE", message, way_out, data=data)


def _reject(host: Host, subsystem: Subsystem, ids: Sequence[str], reason: str | None) -> Decided:
    def edit(draft: Draft) -> Report:
        secrets, failures = Replayer(draft).secrets, {}
        for record_id in ids:
            try:
                stated = without_secrets(draft, subsystem, record_id, reason, secrets)
                remove(draft, subsystem, record_id, f"{subsystem}.reject", stated)
            except MemtendError as error:
                failures[record_id] = error
        return Report(failures)

    return land(host, [subsystem], edit)


def without_secrets(
    draft: Draft, subsystem: Subsystem, record_id: str, reason: str | None, secrets: Collection[str]
) -> str | None:
    """Redact a reason, also of what the write itself labels. The ledger is never rewritten."""
    if not reason:
        return None
    own = set[str]()
    with suppress(MemtendError):
        record = pending.read_record(draft.host, subsystem, record_id)
        own = secret_values("\n".join(texts_in(record.payload)))
    return stated_reason(reason, own.union(secrets))


def stated_reason(reason: str | None, secrets: Collection[str]) -> str | None:
    """Give a rejection's reason as the ledger keeps it."""
    return redact(printable(reason), secrets)[:_REASON_CHARS] if reason else None


def remove(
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
    with suppress(MemtendError):  # an unreadable record can be rejected too
        record = pending.read_record(draft.host, subsystem, record_id)
        target, origin = redactor_of(draft.host).name(stated_target(record)), record.origin
    draft.write(path, None)
    draft.record(action, target, pending=record_id, origin=origin, reason=reason)


def land(host: Host, subsystems: Iterable[Subsystem], edit: Callable[[Draft], Report]) -> Decided:
    """Make one decision. If all of it is held, that is an error."""
    written = change(host, edit)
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
    shown = {one.id: one.digest for one in held if one.digest}
    for subsystem in subsystems:
        remember(host, subsystem, shown=shown, gone=set(decided))
    settled = tuple(str(e.pending) for e in written.events if e.group not in (None, e.pending))
    warnings = (*report.warnings, *written.warnings)
    result = Decided(written.event_ids, decided, held, warnings, settled)
    if held and not decided:
        first = next(iter(report.failures.values()))
        data = msgspec.to_builtins(result) | dict(first.data or {})
        message = "\n".join(f"{h.id}: {h.reason}" for h in held) if len(held) > 1 else first.message
        raise MemtendError(first.code, message, *first.suggestions, data=data)
    return result


def text_to_edit(host: Host, subsystem: Subsystem, wanted: Sequence[str]) -> str:
    preview = _preview(Replayer(Draft(host)), subsystem, wanted)
    text = _editable_text(preview)
    record = preview.record
    remember(host, subsystem, noticed={record.id: record.base_hash or preview.digest})
    return text


def preview_edit(
    host: Host, subsystem: Subsystem, wanted: Sequence[str], text: str
) -> tuple[str, list[Caution]]:
    """Give the diff and the warnings that the write would have with that text."""
    replayer = Replayer(Draft(host))
    edited = replayer.preview(amended(_preview(replayer, subsystem, wanted), text))
    edited.required()
    return edited.diff(replayer.secrets), Inspector(replayer).cautions(edited)


def _preview(replayer: Replayer, subsystem: Subsystem, wanted: Sequence[str]) -> Preview:
    host = replayer.draft.host
    return replayer.preview(read_record(host, subsystem, resolve(host, subsystem, wanted)[0]))


def _editable_text(preview: Preview) -> str:
    """Give a memory write's new entries, or the file as a skill write would leave it."""
    effect = preview.required()
    if isinstance(effect.portable, MemoryWrite):
        text = _SEPARATOR.join(
            step.content or "" for step in effect.portable.steps if step.action != "remove"
        )
    elif effect.files:
        text = effect.files[0].after or ""
    elif effect.parts and len(effect.pieces) > 1:
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{preview.record.id} changes {len(effect.pieces)} files, and only one can be edited.",
            "Approve it and then edit the skill, or reject it.",
        )
    else:
        text = "".join(piece.after or "" for piece in effect.pieces)
    if not text:
        problem = f"{preview.record.id} adds no text that could be edited."
        raise MemtendError("ERR_INVALID_WRITE", problem, "Approve or reject it.")
    return text


def amended(preview: Preview, text: str) -> Staged:
    if text.count(PLACEHOLDER) > _editable_text(preview).count(PLACEHOLDER):
        raise invalid(f"your text holds the placeholder {PLACEHOLDER}", "Take it out.")
    effect = preview.required()
    write = effect.portable
    if effect.steps:  # all on one file, which the first of them can write alone
        file = effect.pieces[0].name
        write = next(step for step, done in effect.steps if file in (p.name for p in done.pieces))
    assert write is not None
    if isinstance(write, MemoryWrite):
        new: Write = _amend_memory(write, text)
    elif isinstance(write, FileWrite):
        new = with_first_file(write, text)
    elif write.action in ("create", "edit"):
        new = replace(write, content=text)
    else:
        path = write.file_path or "SKILL.md"
        new = SkillWrite("write_file", write.name, file_path=path, file_content=text)
    return preview.record._replace(payload=payload_of(new))


def _amend_memory(write: MemoryWrite, text: str) -> MemoryWrite:
    if write.action != "batch":
        return replace(write, content=text)
    texts = unix_lines(text).strip().split(_SEPARATOR)
    count = sum(step.action != "remove" for step in write.steps)
    if len(texts) != count:
        raise invalid(
            f"the batch has {count} new texts, and yours has {len(texts)}", "Keep the § lines."
        )
    steps: list[Operation] = []
    reworded: dict[str | None, str] = {}
    for step in write.steps:
        # A step that is pinned to the result of an earlier one follows its new wording.
        entry = reworded.pop(step.matched_entry, None)
        moved = replace(step, old_text=entry, matched_entry=entry) if entry else step
        if step.action != "remove":
            moved = replace(moved, content=texts.pop(0))
            reworded[(step.content or "").strip()] = (moved.content or "").strip()
        steps.append(moved)
    return replace(write, operations=tuple(steps))
