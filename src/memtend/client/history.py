"""Read the one history, search what has left memory, and reverse a change."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice

import msgspec

from memtend.client import Area
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.store import governor

__all__ = ["governor"]


class HistoryArea(Area):
    def log(self, *, verify: bool = False) -> r.History:
        """Give the events, newest first. With `verify`, a broken chain is an error."""
        from memtend.review.history import read_history

        return read_history(*self._client.stores, verify=verify)

    def diff(self, event: str) -> str:
        """Show what an event changed in the agent's files."""
        from memtend.review.panel import diff_of_event

        return diff_of_event(self._host, event)

    def recall(self, query: str, limit: int = 10, *, for_agent: bool = False) -> r.Recall:
        """Search all text outside hot memory. `for_agent` leaves out what was rejected."""
        from memtend.review.recall import recall

        host, corpus = self._client.stores
        return recall(host, query, limit, corpus, for_agent=for_agent)

    def context(self, message: str, stores: Collection[str] | None = None) -> r.Context:
        """Give the notes that go to the agent with a message, from the `stores` that it gets."""
        from memtend.review.context import context

        return context(self._client.locate(), message, stores)

    def undo(
        self, event: str | None = None, *, or_refuse: bool = True, whole: bool = False
    ) -> r.Undone:
        """Reverse an event, by default the last decision, and keep what was written since.

        With `or_refuse`, it is an error if all of it has to stay. With `whole`, the rest of the
        event's decision is reversed too.
        """
        from memtend.review.undo import undo

        host, corpus = self._client.stores
        result = undo(host, event, corpus, whole=whole)
        if or_refuse and not result.events:
            raise MemtendError(
                "ERR_HELD",
                self._client.pasteable("\n".join(["Nothing was undone.", *what_stays(result)])),
                "To reverse an earlier change, give its id from: memtend log",
                data=msgspec.to_builtins(result),
            )
        return result

    def why_not_undone(self, events: Sequence[r.Event | str]) -> dict[str, str]:
        """Give the reason for each of these events, or their ids, that no undo can reverse."""
        from memtend.review.undo import why_not_undone
        from memtend.store import ledger

        if (host := self._client.stores.host) is None:
            return {}
        ids = {event for event in events if isinstance(event, str)}
        named = islice((e for e in ledger.newest_first(host) if e.id in ids), len(ids))
        given = (event for event in events if not isinstance(event, str))
        return {e.id: why for e in (*given, *named) if (why := why_not_undone(host, e))}

    def park_entry(self, name: str, digest: str | None = None) -> r.Decided:
        """Move a stored entry, such as MEMORY §3, out to a note. `digest` is that of its text."""
        from memtend.gate.decide import Decided
        from memtend.gate.park import Parker
        from memtend.hosts.staged import safe_label
        from memtend.store.writer import change

        entry = next((e for e in self._client.memory.read().entries if e.name == name), None)
        if entry is None:
            problem = f"There is no entry {safe_label(name)!r}."
            raise MemtendError("ERR_NOT_FOUND", problem, "See: memtend memory list")
        corpus, store, key = self._client.stores.corpus, entry.store, digest or entry.digest
        written = change(self._host, lambda draft: Parker(draft, corpus).park_entry(store, key))
        return Decided(written.event_ids, (written.result,), (), written.warnings)

    def repair(self) -> r.Repair:
        """Mend a broken chain. The host is not opened, as that needs a whole ledger."""
        from memtend.review.repair import repair

        return repair(self._client.locate())

    def purge(self, event: str) -> r.Purged:
        """Confirm that an event took out a credential, and erase that from our files."""
        from memtend.review.cleanup import purge_event

        return purge_event(self._host, event)

    def prune(self, *, dry_run: bool = False) -> r.Pruned:
        """Clear old proposals, audits and caches."""
        from memtend.review.cleanup import prune

        return prune(self._host, self._client.now, dry_run=dry_run)


def what_stays(result: r.Undone) -> list[str]:
    """Say what an undo left as it is, and why."""
    lines = []
    for part in result.held:
        name = f"{part.target} §{part.index}" if part.index else part.target
        lines.append(f"{name} stays as it is: {part.reason}.")
    return lines
