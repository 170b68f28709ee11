"""Carry out several answers to staged writes as one decision, each with what it settles.

An answer lands whole or not at all: a write that is held leaves its group waiting.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.corpus.store import Corpus
from memtend.gate import decide
from memtend.gate.decide import Decided
from memtend.gate.file_replay import in_place_of
from memtend.gate.park import Parker
from memtend.gate.replay import Preview, Replayer
from memtend.gate.sightings import last_in_view
from memtend.gate.writes import FileWrite, MemoryWrite, payload_of
from memtend.hosts.host import Host
from memtend.hosts.staged import Subsystem
from memtend.store import pending
from memtend.store.draft import Draft


class Settled(NamedTuple):
    """A write that leaves the queue with another."""

    id: str
    digest: str
    reason: str


class Replaced(NamedTuple):
    """A stored entry, as it was read."""

    store: str
    text: str


class Answer(NamedTuple):
    subsystem: Subsystem
    id: str
    verb: Literal["approve", "park", "reject"]
    expect: str | None = None
    settles: Sequence[Settled] = ()
    text: str | None = None
    """The owner's own wording."""
    replacing: Replaced | None = None
    reason: str | None = None


def settle(host: Host, corpus: Corpus | None, answers: Sequence[Answer]) -> Decided:
    """Carry them out in this order, which is the order in which they get room."""
    # Before the locks are taken, as it may load the local models.
    cautions = [
        caution
        for answer in answers
        if answer.text is not None
        for caution in decide.cautions_about(host, answer.subsystem, answer.id, answer.text)
    ]

    def edit(draft: Draft) -> decide.Report:
        settler, failures = _Settler(draft, corpus, answers), {}
        for answer in answers:
            try:
                settler.carry_out(answer)
            except MemtendError as error:
                failures[answer.id] = error
        return decide.Report(failures, [*cautions, *settler.warnings] if draft.events else ())

    return decide.land(host, {answer.subsystem for answer in answers}, edit)


class _Settler:
    def __init__(self, draft: Draft, corpus: Corpus | None, answers: Sequence[Answer]) -> None:
        self._draft, self._parker = draft, Parker(draft, corpus)
        self._replayer, self._untouched = Replayer(draft), Replayer(draft.fork())
        self.warnings = self._replayer.warnings
        self._seen: Mapping[str, Mapping[str, str]] = {
            name: last_in_view(draft.host, name)
            for name in {answer.subsystem for answer in answers}
        }

    def carry_out(self, answer: Answer) -> None:
        start = len(self._draft.events)
        if answer.verb == "reject":
            self._reject(answer)
        else:
            self._approve(answer)
        verb = "reject" if answer.verb == "reject" else "drop"
        for other in answer.settles:
            if self._is_as_it_was(answer.subsystem, other):
                action = f"{answer.subsystem}.{verb}"
                decide.remove(self._draft, answer.subsystem, other.id, action, other.reason)
        events = self._draft.events
        if len(events) > start + 1:
            events[start:] = [replace(event, group=answer.id) for event in events[start:]]

    def _first(self, subsystem: Subsystem, record_id: str) -> Preview:
        """Preview a write as it was before any answer of this decision."""
        return self._untouched.preview(pending.read_record(self._draft.host, subsystem, record_id))

    def _is_as_it_was(self, subsystem: Subsystem, other: Settled) -> bool:
        try:
            is_unchanged = self._first(subsystem, other.id).digest == other.digest
        except MemtendError:
            return False
        path = pending.record_path(self._draft.host, subsystem, other.id)
        return is_unchanged and self._draft.exists(path)

    def _reject(self, answer: Answer) -> None:
        subsystem, secrets = answer.subsystem, self._replayer.secrets
        if answer.expect and self._first(subsystem, answer.id).digest != answer.expect:
            problem = f"{answer.id} has changed since it was seen."
            raise MemtendError("ERR_STALE", problem, "See: memtend review")
        reason = decide.without_secrets(self._draft, subsystem, answer.id, answer.reason, secrets)
        decide.remove(self._draft, subsystem, answer.id, f"{subsystem}.reject", reason)

    def _approve(self, answer: Answer) -> None:
        first = self._first(answer.subsystem, answer.id)
        record, expected = first.record, answer.expect
        if expected is None:
            expected = self._seen[answer.subsystem].get(record.id, record.base_hash)
        if answer.verb == "approve" and not answer.replacing:
            decide.approve_one(self._replayer, first, expected, answer.text)
            return
        now = self._replayer.preview(record)
        decide.check_unchanged(self._replayer, first, now, expected)
        if answer.text is not None:
            now = self._replayer.preview(decide.amended(now, answer.text))
        if answer.replacing:
            payload = _in_place(self._draft.host, now, answer.replacing)
            now = self._replayer.preview(record._replace(payload=payload))
            now.required()
        if answer.verb == "park":
            self._parker.park(now)
        else:
            decide.approve_one(self._replayer, now, None, None, is_edited=answer.text is not None)


def _in_place(host: Host, preview: Preview, entry: Replaced) -> dict[str, object]:
    """Give the payload that puts a write's new entry in the place of a stored one."""
    effect = preview.required()
    if isinstance(effect.portable, FileWrite) and (
        new := in_place_of(host, effect.portable, *entry)
    ):
        return payload_of(new)
    if not effect.memory or len(effect.pieces) != 1 or effect.pieces[0].before:
        problem = f"{preview.record.id} does not just add one entry, so it cannot replace another."
        raise MemtendError("ERR_INVALID_WRITE", problem, "Approve it without --replacing.")
    target: Literal["user", "memory"] = "user" if entry.store == "USER" else "memory"
    text = effect.pieces[0].after
    return payload_of(MemoryWrite("replace", target, text, entry.text, matched_entry=entry.text))
