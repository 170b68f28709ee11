"""Two records of the corpus that contradict each other, as a kind of change.

Every audit counts them, so what only listing or deciding needs is imported when it is used.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.corpus import paths
from memtend.corpus.contradictions import Contradiction, waiting_at, waiting_in
from memtend.corpus.messages import cut
from memtend.corpus.store import Corpus
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.hosts.staged import safe_label
from memtend.review.kinds import Kind, gone
from memtend.store.ledger import Event

if TYPE_CHECKING:
    from memtend.corpus.landings import Landing
    from memtend.corpus.memory import Memory
    from memtend.corpus.version import Version
    from memtend.gate.decide import Decided
    from memtend.review.changes import Change, Diff
    from memtend.text.secrets.redactor import Redactor

_CLAIM_CHARS = 90


class Contradictions(Kind):
    """Approving one keeps the newer record and archives the older. Rejecting it keeps both."""

    name = "contradiction"
    is_decided_singly = True
    uncounted = "The corpus's contradictions could not be counted."

    def __init__(self, corpus: Corpus, host: Host | None) -> None:
        self._corpus, self._host = corpus, host

    def since(self) -> Mapping[str, datetime]:
        return {id_: one.since for id_, one in self._found.items()}

    def changes(self) -> list[Change]:
        return [self._listed(*read) for read in self._read(self.ids())]

    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        from memtend.review.changes import Contradicted, Diff

        for one, older, newer in self._read(ids):
            how = (
                "A link records the conflict" if one.is_linked else "A clean-up found the conflict"
            )
            other = shlex.quote(newer.path)
            notes = (
                f"{how}. {_reason(older, newer)}",
                "Approving archives the one that goes. Rejecting says that both are true.",
                f"To keep the other, run: memtend approve {one.id} --replacing {other}",
            )
            yield Diff(
                self._listed(one, older, newer),
                "two records that contradict each other",
                self._diff(older, newer),
                _digest(older, newer),
                can_approve=True,
                notes=notes,
                contradicted=Contradicted(newer.path, self._redactor.text(newer.prose())),
            )

    def replacement(self, id_: str, path: str) -> str:
        """Give the diff of the answer in which the record at `path` goes."""
        [(_, older, newer)] = self._read([id_])
        return self._diff(*_going_first(older, newer, path))

    def approve(
        self, ids: Sequence[str], expect: str | None = None, replacing: str | None = None
    ) -> Decided:
        """Keep one record. `replacing` is the path of the one that goes, by default the older."""
        from memtend.corpus.retiring import keep_one

        choose = partial(self._as_shown, ids[0], expect, replacing)
        return _decided(keep_one(self._corpus, ids[0], choose, self._redactor))

    def approve_as_shown(
        self,
        id_: str,
        digest: str | None,
        text: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
    ) -> Decided:
        if text is not None or park:
            problem = f"{safe_label(id_)} is a contradiction, which cannot be reworded or parked."
            raise MemtendError("ERR_INVALID_WRITE", problem, "Approve or reject it.")
        return self.approve([id_], digest, replacing)

    def reject(self, ids: Sequence[str], reason: str | None, expect: str | None = None) -> Decided:
        from memtend.corpus.retiring import keep_both

        choose = partial(self._as_shown, ids[0], expect, None)
        return _decided(keep_both(self._corpus, ids[0], choose, self._redactor, reason))

    def id_in(self, event: Event) -> str:
        return (event.reason or "").partition(":")[0]

    @cached_property
    def _sha(self) -> str | None:
        """The commit that is listed. Without the corpus extra, no record can be read."""
        return self._corpus.head_if_any() if find_spec("arro3") else None

    @cached_property
    def _found(self) -> dict[str, Contradiction]:
        found = waiting_at(self._corpus, self._sha).contradictions if self._sha else ()
        return {one.id: one for one in found}

    @cached_property
    def _redactor(self) -> Redactor:
        return redactor_of(self._host)

    def _read(self, ids: Sequence[str]) -> list[tuple[Contradiction, Memory, Memory]]:
        if not (ids and self._sha):
            return []
        from memtend.corpus.inspection import read_memories

        chosen = [self._found[id_] for id_ in ids]
        wanted = list(dict.fromkeys(path for one in chosen for path in (one.older, one.newer)))
        read = {memory.path: memory for memory in read_memories(self._corpus, self._sha, wanted)}
        return [(one, read[one.older], read[one.newer]) for one in chosen]

    def _listed(self, one: Contradiction, older: Memory, newer: Memory) -> Change:
        new, old = (cut(self._redactor.text(m.statement), _CLAIM_CHARS) for m in (newer, older))
        return self._change(
            one.id,
            f"“{new}” against “{old}”",
            "Corpus",
            since=one.since,
            verbs=("keep the newer", "keep both"),
            advice="ask",
            reason=_reason(older, newer),
        )

    def _diff(self, going: Memory, staying: Memory) -> str:
        return "\n".join([*self._lines(staying, "Stays", "+"), *self._lines(going, "Goes", "-")])

    def _lines(self, memory: Memory, fate: str, sign: str) -> Iterator[str]:
        dates = f"written {memory.created_at}"
        if memory.updated_at != memory.created_at:
            dates += f", updated {memory.updated_at}"
        yield f"@@ {fate}: {memory.path}, {dates}"
        text = self._redactor.text(f"{memory.title}\n{memory.prose()}")
        yield from (sign + line for line in text.split("\n"))

    def _as_shown(
        self, id_: str, expect: str | None, replacing: str | None, version: Version
    ) -> tuple[Memory, Memory]:
        """Give the record that goes and the one that stays, if they are those that were shown."""
        from memtend.gate.decide import names_digest

        waiting = waiting_in(self._corpus, version).contradictions
        if not (one := next((one for one in waiting if one.id == id_), None)):
            raise gone(id_)
        older, newer = version.memories[one.older], version.memories[one.newer]
        if expect is not None and not names_digest(expect, _digest(older, newer)):
            problem = f"The records of {id_} have changed since they were shown."
            raise MemtendError("ERR_STALE", problem, f"Look again: memtend diff {id_}")
        return (older, newer) if replacing is None else _going_first(older, newer, replacing)


def _going_first(older: Memory, newer: Memory, path: str) -> tuple[Memory, Memory]:
    going = paths.normalised(path.strip())
    if going not in (older.path, newer.path):
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{safe_label(going)!r} is neither of the two records.",
            f"Name the one that goes: {older.path} or {newer.path}",
        )
    return (older, newer) if going == older.path else (newer, older)


def _reason(older: Memory, newer: Memory) -> str:
    old, new = (memory.created_at.partition("T")[0] for memory in (older, newer))
    if old != new:
        return f"The newer is suggested: it was written on {new}, and the other on {old}."
    if older.created_at != newer.created_at:
        return f"The newer is suggested, but both were written on {new}."
    return "Both were written at the same time, so their dates cannot tell which is right."


def _digest(*memories: Memory) -> str:
    """Digest what the diff shows. A link that follows another record is no change to that."""
    shown = [(m.path, m.title, m.created_at, m.updated_at, m.content_hash) for m in memories]
    return digest(repr(shown))


def _decided(landing: Landing) -> Decided:
    from memtend.gate.decide import Decided

    return Decided((landing.id,), (str(landing.ref),), (), ())
