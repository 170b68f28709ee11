"""The routes for the queue: those for any change, and then those of one kind each."""

from collections import Counter
from typing import Literal, get_args

from memtend.client import records as r
from memtend.client.live import LiveClient
from memtend.core.records import Record
from memtend.web.api.answers import Answered, answered
from memtend.web.route import Digest, Limit, Offset, Words, route

RewordableKind = Literal["memory", "skills", "tidy"]


class InboxPage(Record, frozen=True):
    items: list[r.Change]
    total: int
    """Of the kind that was asked for."""
    kinds: dict[str, int]
    clean: int
    """Writes that carry no warning."""
    inapplicable: int
    warned: dict[str, int]
    """How many writes carry each kind of warning."""
    advised: dict[str, int]
    """How many changes or groups have each advice."""


class Editable(Record, frozen=True):
    text: str


class EditPreview(Record, frozen=True):
    diff: str
    warnings: list[r.Caution]


class CleanWrites(Record, frozen=True):
    writes: list[r.ShownWrite]


class Drifts(Record, frozen=True):
    drift: list[r.Drift]


@route("GET", "inbox", "review.items")
def list_items(
    client: LiveClient,
    kind: r.KindName | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
    warning: Words | None = None,
    folded: bool = False,
) -> InboxPage:
    """List all that waits, or the writes with a `warning`. `folded` lists a group by its winner."""
    items = [change for _, change in client.waiting()]
    members = {(item.kind, member) for item in items for member in item.members}
    leading = [item for item in items if (item.kind, item.id) not in members]
    chosen = [
        item
        for item in (leading if folded else items)
        if kind in (None, item.kind) and (warning is None or warning in _warnings_on_write(item))
    ]
    return InboxPage(
        items=chosen[offset:][:limit],
        total=len(chosen),
        kinds=dict(Counter(item.kind for item in items)),
        clean=sum(item.is_clean for item in items),
        inapplicable=sum(item.is_inapplicable for item in items),
        warned=dict(Counter(name for item in items for name in _warnings_on_write(item))),
        advised=dict(Counter(item.advice for item in leading)),
    )


@route("GET", "change", "review.diff")
def show_change(client: LiveClient, kind: r.KindName, id: str) -> r.Diff:
    """Give the diff of a change of any kind, with its digest and what it allows."""
    return client.change(kind, id)


@route("GET", "change/as-listed", "review.diff", is_apart=True)
def show_change_as_listed(client: LiveClient, kind: r.Subsystem, id: str) -> r.Diff:
    """Give a write's diff at once, with the warnings and the advice of the last `inbox`."""
    return client.change_as_listed(kind, id)


@route("POST", "change/approve", "review.approved")
def approve_change(
    client: LiveClient,
    kind: r.KindName,
    id: str,
    digest: Digest,
    text: str | None = None,
    park: bool = False,
    replacing: Words | None = None,
) -> Answered:
    """Apply, accept or merge a change: in your own `text`, as a note, or `replacing` an entry."""
    changes = client.queue.kind_of(kind, id)
    return answered(
        client, changes.approve_as_shown(id, digest, text, park=park, replacing=replacing)
    )


@route("POST", "change/reject", "review.rejected")
def reject_change(
    client: LiveClient,
    kind: r.KindName,
    id: str,
    digest: Digest | None = None,
    reason: Words | None = None,
) -> Answered:
    """Drop, revert or discard a change. An outside change and a branch need their digest."""
    return answered(client, client.queue.kind_of(kind, id).reject_as_shown(id, digest, reason))


@route("GET", "change/text", "review.text")
def text_of_change(client: LiveClient, kind: RewordableKind, id: str) -> Editable:
    """Give the text that an edit of a write or of a merge starts from."""
    return _text(client.rewordable(kind), id)


@route("POST", "change/preview", "review.preview")
def preview_change(client: LiveClient, kind: RewordableKind, id: str, text: str) -> EditPreview:
    """Give the diff and the warnings that it would have with this text. Changes nothing."""
    return _preview(client.rewordable(kind), id, text)


@route("POST", "changes/reject-inapplicable", "review.rejected")
def reject_inapplicable_changes(client: LiveClient, kind: RewordableKind) -> r.Decided:
    """Drop the changes of this kind that no longer apply."""
    return client.rewordable(kind).reject_inapplicable()


@route("GET", "write", "write.diff")
def show_write(client: LiveClient, subsystem: r.Subsystem, id: str) -> r.ShownWrite:
    """Give a staged write's diff, digest, warnings and evidence."""
    return client.write(subsystem, id)


@route("GET", "write/text", "write.text")
def text_to_edit(client: LiveClient, subsystem: r.Subsystem, id: str) -> Editable:
    """Give the text that an edit starts from."""
    return _text(client.writes(subsystem), id)


@route("POST", "write/preview", "write.preview")
def preview_edit(client: LiveClient, subsystem: r.Subsystem, id: str, text: str) -> EditPreview:
    """Give the diff that the write would have with this text. Changes nothing."""
    return _preview(client.writes(subsystem), id, text)


@route("POST", "write/approve", "write.approved")
def approve(
    client: LiveClient, subsystem: r.Subsystem, id: str, digest: Digest, text: str | None = None
) -> r.Decided:
    """Apply a write, with `text` in your own wording. Its repeats leave with it."""
    return client.writes(subsystem).approve_as_shown(id, digest, text)


@route("POST", "write/reject", "write.rejected")
def reject(
    client: LiveClient, subsystem: r.Subsystem, id: str, reason: Words | None = None
) -> r.Decided:
    """Drop a write and its repeats."""
    return client.writes(subsystem).reject_as_shown(id, None, reason)


@route("POST", "write/try", "skills.tried")
def try_patch(client: LiveClient, id: str) -> r.Tried:
    """Repeat a skill's failed call on a waiting patch. No unapproved credential is sent."""
    client.writes("skills").require(id)
    return client.skills.try_write(id)


@route("GET", "writes/clean", "writes.clean")
def clean_writes(client: LiveClient, limit: Limit = 50) -> CleanWrites:
    """Give the diffs of the writes that carry no warning."""
    return CleanWrites(client.clean_writes(limit))


@route("POST", "writes/approve-clean", "write.approved")
def approve_clean(
    client: LiveClient, subsystem: r.Subsystem, digests: dict[str, Digest]
) -> r.Decided:
    """Apply those of these writes that still have their digest and no warning."""
    return client.writes(subsystem).approve_clean_as_shown(digests)


@route("POST", "writes/reject-inapplicable", "write.rejected")
def reject_inapplicable(client: LiveClient, subsystem: r.Subsystem) -> r.Decided:
    """Drop the writes that no longer apply."""
    return client.writes(subsystem).reject_inapplicable()


@route("GET", "drift", "drift.list")
def list_drift(client: LiveClient) -> Drifts:
    """Give the changes that did not pass through memtend."""
    return Drifts(client.drift())


@route("POST", "drift/accept", "drift.accepted")
def accept_drift(client: LiveClient, id: str, digest: Digest) -> r.Settled:
    """Let an outside change stand."""
    return client.upkeep.settle_drift([id], accept=True, expect=digest)


@route("POST", "drift/revert", "drift.reverted")
def revert_drift(client: LiveClient, id: str, digest: Digest) -> r.Settled:
    """Put back what was there before an outside change."""
    return client.upkeep.settle_drift([id], accept=False, expect=digest)


def _warnings_on_write(item: r.Change) -> list[str]:
    is_write = item.kind in get_args(r.Subsystem)
    return list(dict.fromkeys(warning.kind for warning in item.warnings)) if is_write else []


def _text(changes: r.Rewordable, id_: str) -> Editable:
    return Editable(changes.text_to_edit(changes.require(id_)))


def _preview(changes: r.Rewordable, id_: str, text: str) -> EditPreview:
    return EditPreview(*changes.preview(changes.require(id_), text))
