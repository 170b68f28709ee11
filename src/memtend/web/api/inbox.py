from collections import Counter
from typing import Literal

from memtend.core.records import Record
from memtend.gate import amend, decide
from memtend.gate.cautions import Caution
from memtend.gate.drift import Drift
from memtend.gate.drift_decide import Settled, settle_drift
from memtend.gate.queue import Shown
from memtend.gate.replay import INAPPLICABLE
from memtend.hosts.hermes.pending import SUBSYSTEMS, Subsystem
from memtend.review import writes
from memtend.review.queue import Item
from memtend.skills.trial import Tried, try_write
from memtend.web.context import Context
from memtend.web.route import Digest, Given, Limit, Offset, Words, route


class InboxQuery(Given, frozen=True):
    kind: Literal["memory", "skills", "trim", "drift", "curate"] | None = None
    offset: Offset = 0
    limit: Limit = 100


class InboxPage(Record, frozen=True):
    items: list[Item]
    total: int
    """Of the kind that was asked for."""
    kinds: dict[str, int]
    clean: int
    """Writes that carry no warning."""
    inapplicable: int


class OneWrite(Given, frozen=True):
    subsystem: Subsystem
    id: str


class Approval(OneWrite, frozen=True):
    digest: Digest
    text: str | None = None


class Rejection(OneWrite, frozen=True):
    reason: Words | None = None


class Edit(OneWrite, frozen=True):
    text: str


class Editable(Record, frozen=True):
    text: str


class EditPreview(Record, frozen=True):
    diff: str
    warnings: list[Caution]


class CleanQuery(Given, frozen=True):
    limit: Limit = 50


class CleanWrites(Record, frozen=True):
    writes: list[Shown]


class OneQueue(Given, frozen=True):
    subsystem: Subsystem


class CleanApproval(OneQueue, frozen=True):
    digests: dict[str, Digest]


class OnePatch(Given, frozen=True):
    id: str


class Drifts(Record, frozen=True):
    drift: list[Drift]


class DriftDecision(Given, frozen=True):
    id: str
    digest: Digest


@route("GET", "inbox", "review.items")
def list_items(context: Context, given: InboxQuery) -> InboxPage:
    """List all that waits."""
    items = context.inbox().items
    chosen = [item for item in items if given.kind in (None, item.kind)]
    return InboxPage(
        items=chosen[given.offset :][: given.limit],
        total=len(chosen),
        kinds=dict(Counter(item.kind for item in items)),
        clean=sum(item.kind in SUBSYSTEMS and not item.warnings for item in items),
        inapplicable=sum(any(w.kind == INAPPLICABLE for w in item.warnings) for item in items),
    )


@route("GET", "write", "write.diff")
def show_write(context: Context, given: OneWrite) -> Shown:
    """Give a staged write's diff, digest, warnings and evidence."""
    listed = context.queue_if_listed(given.subsystem)
    return writes.look_at(context.host, given.subsystem, given.id, listed)


@route("GET", "write/text", "write.text")
def text_to_edit(context: Context, given: OneWrite) -> Editable:
    """Give the text that an edit starts from."""
    writes.require_waiting(context.host, given.subsystem, given.id)
    return Editable(amend.text_to_edit(context.host, given.subsystem, [given.id]))


@route("POST", "write/preview", "write.preview")
def preview_edit(context: Context, given: Edit) -> EditPreview:
    """Give the diff that the write would have with this text. Changes nothing."""
    writes.require_waiting(context.host, given.subsystem, given.id)
    return EditPreview(*amend.preview_edit(context.host, given.subsystem, [given.id], given.text))


@route("POST", "write/approve", "write.approved")
def approve(context: Context, given: Approval) -> decide.Decided:
    """Apply a write, with `text` in your own wording. Its repeats leave with it."""
    return writes.approve_as_shown(
        context.host, given.subsystem, given.id, given.digest, given.text
    )


@route("POST", "write/reject", "write.rejected")
def reject(context: Context, given: Rejection) -> decide.Decided:
    """Drop a write and its repeats."""
    return writes.reject_with_repeats(context.host, given.subsystem, given.id, given.reason)


@route("POST", "write/try", "skills.tried")
def try_patch(context: Context, given: OnePatch) -> Tried:
    """Repeat a skill's failed call on a waiting patch. No unapproved credential is sent."""
    writes.require_waiting(context.host, "skills", given.id)
    return try_write(context.host, given.id, {})


@route("GET", "writes/clean", "writes.clean")
def clean_writes(context: Context, given: CleanQuery) -> CleanWrites:
    """Give the diffs of the writes that carry no warning."""
    waiting = (write for subsystem in SUBSYSTEMS for write in context.queue(subsystem).pending)
    clean = [write for write in waiting if not (write.warnings or write.repeat_of)]
    return CleanWrites(list(writes.with_diffs(context.host, clean[: given.limit])))


@route("POST", "writes/approve-clean", "write.approved")
def approve_clean(context: Context, given: CleanApproval) -> decide.Decided:
    """Apply those of these writes that still have their digest and no warning."""
    return writes.approve_clean_as_shown(context.host, given.subsystem, given.digests)


@route("POST", "writes/reject-inapplicable", "write.rejected")
def reject_inapplicable(context: Context, given: OneQueue) -> decide.Decided:
    """Drop the writes that no longer apply."""
    return decide.reject_inapplicable(context.host, given.subsystem)


@route("GET", "drift", "drift.list")
def list_drift(context: Context, given: Given) -> Drifts:
    """Give the changes that did not pass through memtend."""
    return Drifts(context.drift())


@route("POST", "drift/accept", "drift.accepted")
def accept_drift(context: Context, given: DriftDecision) -> Settled:
    """Let an outside change stand."""
    return settle_drift(context.host, [given.id], accept=True, expect=given.digest)


@route("POST", "drift/revert", "drift.reverted")
def revert_drift(context: Context, given: DriftDecision) -> Settled:
    """Put back what was there before an outside change."""
    return settle_drift(context.host, [given.id], accept=False, expect=given.digest)
