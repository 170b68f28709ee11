"""The routes for the queue: those for any change, and then those of one kind each."""

from collections import Counter
from itertools import islice

from memtend.client import records as r
from memtend.client.live import SUBSYSTEMS, LiveClient
from memtend.core.records import Record
from memtend.web.route import Digest, Given, Limit, Offset, Words, route


class InboxQuery(Given, frozen=True):
    kind: r.KindName | None = None
    offset: Offset = 0
    limit: Limit = 100


class InboxPage(Record, frozen=True):
    items: list[r.Change]
    total: int
    """Of the kind that was asked for."""
    kinds: dict[str, int]
    clean: int
    """Writes that carry no warning."""
    inapplicable: int


class OneChange(Given, frozen=True):
    kind: r.KindName
    id: str


class ChangeApproval(OneChange, frozen=True):
    digest: Digest
    text: str | None = None


class ChangeRejection(OneChange, frozen=True):
    digest: Digest | None = None
    reason: Words | None = None


class OneWrite(Given, frozen=True):
    subsystem: r.Subsystem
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
    warnings: list[r.Caution]


class CleanQuery(Given, frozen=True):
    limit: Limit = 50


class CleanWrites(Record, frozen=True):
    writes: list[r.ShownWrite]


class OneQueue(Given, frozen=True):
    subsystem: r.Subsystem


class CleanApproval(OneQueue, frozen=True):
    digests: dict[str, Digest]


class OnePatch(Given, frozen=True):
    id: str


class Drifts(Record, frozen=True):
    drift: list[r.Drift]


class DriftDecision(Given, frozen=True):
    id: str
    digest: Digest


@route("GET", "inbox", "review.items")
def list_items(client: LiveClient, given: InboxQuery) -> InboxPage:
    """List all that waits."""
    items = [change for _, change in client.waiting()]
    chosen = [item for item in items if given.kind in (None, item.kind)]
    return InboxPage(
        items=chosen[given.offset :][: given.limit],
        total=len(chosen),
        kinds=dict(Counter(item.kind for item in items)),
        clean=sum(item.is_clean for item in items),
        inapplicable=sum(item.is_inapplicable for item in items),
    )


@route("GET", "change", "review.diff")
def show_change(client: LiveClient, given: OneChange) -> r.Diff:
    """Give the diff of a change of any kind, with its digest and what it allows."""
    return client.kept(client.queue.kind_of(given.kind, given.id)).look(given.id)


@route("POST", "change/approve", "review.approved")
def approve_change(client: LiveClient, given: ChangeApproval) -> r.Decided:
    """Apply, accept or merge a change. `text` is your own wording, where that is allowed."""
    kind = client.queue.kind_of(given.kind, given.id)
    return kind.approve_as_shown(given.id, given.digest, given.text)


@route("POST", "change/reject", "review.rejected")
def reject_change(client: LiveClient, given: ChangeRejection) -> r.Decided:
    """Drop, revert or discard a change."""
    kind = client.queue.kind_of(given.kind, given.id)
    return kind.reject_as_shown(given.id, given.digest, given.reason)


@route("GET", "write", "write.diff")
def show_write(client: LiveClient, given: OneWrite) -> r.ShownWrite:
    """Give a staged write's diff, digest, warnings and evidence."""
    return client.kept(client.writes(given.subsystem)).shown(given.id)


@route("GET", "write/text", "write.text")
def text_to_edit(client: LiveClient, given: OneWrite) -> Editable:
    """Give the text that an edit starts from."""
    writes = client.writes(given.subsystem)
    return Editable(writes.text_to_edit(writes.require(given.id)))


@route("POST", "write/preview", "write.preview")
def preview_edit(client: LiveClient, given: Edit) -> EditPreview:
    """Give the diff that the write would have with this text. Changes nothing."""
    writes = client.writes(given.subsystem)
    return EditPreview(*writes.preview(writes.require(given.id), given.text))


@route("POST", "write/approve", "write.approved")
def approve(client: LiveClient, given: Approval) -> r.Decided:
    """Apply a write, with `text` in your own wording. Its repeats leave with it."""
    return client.writes(given.subsystem).approve_as_shown(given.id, given.digest, given.text)


@route("POST", "write/reject", "write.rejected")
def reject(client: LiveClient, given: Rejection) -> r.Decided:
    """Drop a write and its repeats."""
    return client.writes(given.subsystem).reject_as_shown(given.id, None, given.reason)


@route("POST", "write/try", "skills.tried")
def try_patch(client: LiveClient, given: OnePatch) -> r.Tried:
    """Repeat a skill's failed call on a waiting patch. No unapproved credential is sent."""
    client.writes("skills").require(given.id)
    return client.skills.try_write(given.id)


@route("GET", "writes/clean", "writes.clean")
def clean_writes(client: LiveClient, given: CleanQuery) -> CleanWrites:
    """Give the diffs of the writes that carry no warning."""
    queues = (client.kept(client.writes(subsystem)) for subsystem in SUBSYSTEMS)
    clean = (shown for writes in queues for shown in writes.clean_diffs())
    return CleanWrites(list(islice(clean, given.limit)))


@route("POST", "writes/approve-clean", "write.approved")
def approve_clean(client: LiveClient, given: CleanApproval) -> r.Decided:
    """Apply those of these writes that still have their digest and no warning."""
    return client.writes(given.subsystem).approve_clean_as_shown(given.digests)


@route("POST", "writes/reject-inapplicable", "write.rejected")
def reject_inapplicable(client: LiveClient, given: OneQueue) -> r.Decided:
    """Drop the writes that no longer apply."""
    return client.writes(given.subsystem).reject_inapplicable()


@route("GET", "drift", "drift.list")
def list_drift(client: LiveClient, given: Given) -> Drifts:
    """Give the changes that did not pass through memtend."""
    return Drifts(client.drift())


@route("POST", "drift/accept", "drift.accepted")
def accept_drift(client: LiveClient, given: DriftDecision) -> r.Settled:
    """Let an outside change stand."""
    return client.upkeep.settle_drift([given.id], accept=True, expect=given.digest)


@route("POST", "drift/revert", "drift.reverted")
def revert_drift(client: LiveClient, given: DriftDecision) -> r.Settled:
    """Put back what was there before an outside change."""
    return client.upkeep.settle_drift([given.id], accept=False, expect=given.digest)
