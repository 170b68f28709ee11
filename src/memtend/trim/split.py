"""Split a document that the agent takes for one long entry into entries of their own."""

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange
from memtend.store.writer import change
from memtend.text.diff import entries_diff

_DIGEST_CHARS = 12


class Split(Record, frozen=True):
    diff: str
    digest: str
    entries: dict[str, int]
    """How many entries each document is split into."""
    events: tuple[str, ...]
    """Empty for a preview."""
    warnings: tuple[str, ...]


def split_documents(host: Host, expect: str | None = None) -> Split:
    """Preview the split, or make it if `expect` is the digest of the preview."""

    def edit(draft: Draft) -> Split:
        old = {name: draft.read_memory(name) for name in host.documents}
        new = {name: split for name, file in old.items() if (split := file.split())}
        if not new:
            raise MemtendError(
                "ERR_NOT_FOUND",
                "No file is a Markdown list that needs splitting.",
                "See its entries with: memtend memory list",
            )
        known = secrets_of(host)
        diff = "\n".join(
            entries_diff(old[name].entries, file.entries, host.path_of(name), known)
            for name, file in new.items()
        )
        key = digest("\0".join(file.text for file in new.values()))[:_DIGEST_CHARS]
        if expect not in (None, key):
            raise MemtendError(
                "ERR_STALE",
                "That is not the digest of the split as it is now:",
                f"If this is right, run: memtend memory split --expect {key}",
                data={"diff": diff, "digest": key},
            )
        for name, file in new.items():
            changes = [EntryChange(draft.keep(old[name].entries[0]), None, 1, 0)]
            for at, text in enumerate(file.entries):
                changes.append(EntryChange(None, draft.keep(text), at + 1, at))
            draft.write_memory(name, file)
            draft.record("trim.split", name, entries=changes)
        return Split(diff, key, {name: len(file.entries) for name, file in new.items()}, (), ())

    if expect is None:
        return edit(Draft(host))
    written = change(host, edit)
    events = tuple(event.id for event in written.events)
    return replace(written.result, events=events, warnings=written.warnings)
