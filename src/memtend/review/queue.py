"""The one queue: list, show, approve or reject whatever waits, of any kinds, mixed."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import msgspec
from msgspec.structs import replace

from memtend.core.errors import MemtendError, explained
from memtend.core.files import locked
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest, printable
from memtend.core.wording import first_few
from memtend.corpus.store import Corpus
from memtend.gate.decide import Decided, NotDecided, names_digest
from memtend.gate.queue import ids_named
from memtend.hosts.host import Host
from memtend.hosts.staged import SUBSYSTEMS, safe_label
from memtend.review.changes import Advice, Change, Diff, Plan
from memtend.review.kinds import Kind, gone, refuse_parking
from memtend.review.waiting import kinds_in

if TYPE_CHECKING:
    from memtend.gate.adviser import Consulted
    from memtend.gate.settle import Answer
    from memtend.review.writes import StagedWrites

_Chosen = list[tuple[Kind, list[str]]]
_NUMBER = re.compile(r"#([0-9]{1,15})")
_SEE_THE_LIST = "See: memtend review"


class Inbox(Record, frozen=True):
    items: tuple[Change, ...]


class _Numbers(Record, frozen=True):
    last: int
    """The highest number that was given. It only grows, so that none is given twice."""
    given: dict[str, int]
    """By the `_key` of each change that was last listed."""


def inbox(host: Host | None, corpus: Corpus | None = None) -> Inbox:
    """List all that waits, without numbers."""
    return Inbox(tuple(change for kind in kinds_in(host, corpus) for change in kind.changes()))


class ReviewQueue:
    """All that waits, at one moment. A change is named by its id, a unique start, or #number."""

    def __init__(self, host: Host | None, corpus: Corpus | None) -> None:
        self.kinds = kinds_in(host, corpus)
        self._host, self._corpus = host, corpus
        owner = host or corpus
        self._numbers_path = owner.state / "numbers.json" if owner else None

    def inbox(self, *, is_shown: bool = False) -> Inbox:
        """List the changes for a person. They have no numbers if those cannot be saved.

        If all of the list `is_shown`, deciding a write settles its group as it is listed here.
        """
        for staged in self._staged if is_shown else ():
            staged.note_shown(staged.listed.pending)
        listed = [(kind, change) for kind in self.kinds for change in kind.changes()]
        changes = [change for _, change in listed]
        if changes and self._numbers_path:
            keys = [_key(kind, change.id, change.since) for kind, change in listed]
            with suppress(MemtendError, OSError):
                changes = _numbered(changes, keys, self._numbers_path)
        return Inbox(tuple(changes))

    def diff(self, wanted: Sequence[str]) -> list[Diff]:
        """Give each one's diff. From then on, approving it means this diff."""
        return [shown for kind, ids in self._choose(wanted) for shown in kind.show(ids)]

    def approve(
        self,
        wanted: Sequence[str],
        expect: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
        among: Collection[str] | None = None,
    ) -> Decided:
        """Approve them, and settle their groups. `expect` is the digest of the diff that was read.

        A memory write can be parked in a note, or be `replacing` the entry with that name.
        With `among`, no member of a group is settled unless it has one of those ids.
        """
        chosen = self._choose(wanted)
        if expect is not None and sum(len(ids) for _, ids in chosen) > 1:
            raise MemtendError("ERR_INVALID_FLAG", "A digest goes with one item.", "Name one id.")
        if replacing is not None and sum(len(ids) for _, ids in chosen) > 1:
            raise MemtendError(
                "ERR_INVALID_FLAG", "--replacing goes with one item.", "Name one id."
            )
        for kind, ids in chosen:
            if kind.name != "memory":
                refuse_parking(ids[0], park=park, replacing=None)

        def approve_of(kind: Kind, ids: list[str]) -> Decided:
            if kind.name != "memory":
                return kind.approve_groups(ids, expect, park=park, replacing=replacing)
            writes = cast("StagedWrites", kind)
            return writes.approve_groups(ids, expect, park=park, replacing=replacing, among=among)

        return _decide(chosen, approve_of)

    def reject(
        self,
        wanted: Sequence[str],
        reason: str | None = None,
        *,
        among: Collection[str] | None = None,
    ) -> Decided:
        """Reject them. A winner takes its group with it, or the members `among` these ids."""

        def reject_of(kind: Kind, ids: list[str]) -> Decided:
            if kind.name != "memory":
                return kind.reject_groups(ids, reason)
            return cast("StagedWrites", kind).reject_groups(ids, reason, among=among)

        return _decide(self._choose(wanted), reject_of)

    def replacement(self, wanted: str, entry: str) -> str:
        """Give the diff of a memory write in the place of an entry, and bind it to that text."""
        kind, id_ = self._named(wanted)
        return kind.replacement(id_, entry)

    def plan(self, only: Advice | None = None) -> Plan:
        """Say what following the advice, or `only` one kind of it, would do."""
        return self._planned(only)[0]

    def follow(self, digest: str, only: Advice | None = None) -> Decided:
        """Carry out the plan that has this digest, as one decision."""
        plan, answers = self._planned(only)
        if not names_digest(digest, plan.digest):
            problem = "The advice has changed since that plan was shown, so nothing was done."
            raise MemtendError("ERR_STALE", problem, "See it anew: memtend review --plan")
        return self._settle(answers)

    def reject_warned(
        self, warning_kind: str, reason: str | None = None, *, among: Collection[str] | None = None
    ) -> Decided:
        """Reject the staged writes with this kind of warning, or those of them `among` these."""
        from memtend.gate.settle import Answer

        writes = [write for kind in self._staged for write in kind.listed.pending]
        carried = {w.id: {caution.kind for caution in w.warnings} for w in writes}
        warned = [w for w in writes if warning_kind in carried[w.id] | carried[w.repeat_of or w.id]]
        if not warned:
            kinds = ", ".join(sorted(set().union(*carried.values())))
            problem = f"No write carries the warning {safe_label(warning_kind)!r}."
            way_out = f"Those that wait carry: {kinds}." if kinds else _SEE_THE_LIST
            raise MemtendError("ERR_NOT_FOUND", problem, way_out)
        if among is not None:
            warned = [w for w in warned if (w.repeat_of or w.id) in among]
        return self._settle(
            [Answer(w.subsystem, w.id, "reject", w.digest, reason=reason) for w in warned]
        )

    def advise(self, model: str | None = None, record: Path | None = None) -> Consulted:
        """Have a model group and advise on the memory writes. Later listings use its answer."""
        from memtend.gate.adviser import Consulted
        from memtend.review.model_advice import advise

        if self._host is None or all(kind.name != "memory" for kind in self.kinds):
            return Consulted()
        consulted = advise(self._host, model, record)
        self.kinds = kinds_in(self._host, self._corpus)
        return consulted

    @property
    def _staged(self) -> list[StagedWrites]:
        return [cast("StagedWrites", kind) for kind in self.kinds if kind.name in SUBSYSTEMS]

    def _planned(self, only: Advice | None) -> tuple[Plan, list[Answer]]:
        from memtend.review.plan import make_plan

        writes = [write for kind in self._staged for write in kind.listed.pending]
        others = sum(len(kind.ids()) for kind in self.kinds) - len(writes)
        return make_plan(self._host, writes, only, others)

    def _settle(self, answers: Sequence[Answer]) -> Decided:
        from memtend.gate.settle import settle

        if self._host is None or not answers:
            return Decided((), (), (), ())
        return settle(self._host, self._corpus, answers)

    def kind_of(self, kind_name: str, id_: str) -> Kind:
        """Give the verbs for a change that was listed with this kind and id."""
        for kind in self.kinds:
            if kind.name == kind_name:
                return kind
        raise gone(id_)

    def is_id(self, word: str) -> bool:
        """Whether this is the whole id of a change, or a number that was ever listed."""
        if number := _NUMBER.fullmatch(word):
            return 0 < int(number[1]) <= self._numbers.last
        return word in self._places or any(word in kind.part_ids() for kind in self.kinds)

    @cached_property
    def _places(self) -> dict[str, list[Kind]]:
        places: dict[str, list[Kind]] = {}  # changes of two kinds may have one id
        for kind in self.kinds:
            for id_ in kind.ids():
                places.setdefault(id_, []).append(kind)
        return places

    @cached_property
    def _numbers(self) -> _Numbers:
        return _read_numbers(self._numbers_path)

    @cached_property
    def _by_number(self) -> dict[int | None, tuple[Kind, str]]:
        return {
            self._numbers.given.get(_key(kind, id_, since)): (kind, id_)
            for kind in self.kinds
            for id_, since in kind.since().items()
        }

    def _choose(self, wanted: Sequence[str]) -> _Chosen:
        """Find every change before any is decided, so that a mistyped id changes nothing."""
        words = [w for one in wanted for w in ([one] if one in self._places else one.split(","))]
        found = dict.fromkeys(self._named(word.strip()) for word in words if word.strip())
        if not found:
            raise MemtendError("ERR_INVALID_FLAG", "Name an item by its id.", _SEE_THE_LIST)
        chosen: _Chosen = []
        for kind in self.kinds:
            ids = [id_ for own, id_ in found if own is kind]
            if kind.is_decided_singly:
                chosen += [(kind, [id_]) for id_ in ids]
            elif ids:
                chosen.append((kind, ids))
        return chosen

    def _named(self, word: str) -> tuple[Kind, str]:
        if number := _NUMBER.fullmatch(word):
            if int(number[1]) in self._by_number:
                return self._by_number[int(number[1])]
            problem = f"{word} no longer waits." if self.is_id(word) else f"{word} was not listed."
            raise MemtendError("ERR_NOT_FOUND", problem, _SEE_THE_LIST)
        if owner := next((kind for kind in self.kinds if word in kind.part_ids()), None):
            return owner, word
        ids = ids_named(word, self._places.keys())
        matches = [(kind, id_) for id_ in ids for kind in self._places[id_]]
        if len(matches) > 1:
            names = ", ".join(first_few([id_ for _, id_ in matches], 5))
            problem = f"{len(matches)} items start with {safe_label(word)!r}: {names}."
            raise MemtendError("ERR_NOT_FOUND", problem, "Give more of the id, or its #number.")
        if not matches:
            problem = f"Nothing waits under {safe_label(word)!r}."
            raise MemtendError("ERR_NOT_FOUND", problem, _SEE_THE_LIST)
        return matches[0]


def _key(kind: Kind, id_: str, since: datetime | None) -> str:
    """Tell a change from a later one with its id, such as the next outside change to a file."""
    key = f"{kind.name} {id_} {since and since.timestamp()} {kind.version(id_)}"
    return digest(printable(key))[:16]


def _read_numbers(path: Path | None) -> _Numbers:
    return (load_record(path, _Numbers) if path else None) or _Numbers(0, {})


def _numbered(changes: Sequence[Change], keys: Sequence[str], path: Path) -> list[Change]:
    """Give each change the number that it had, or else a new one."""
    with locked(path.with_suffix(".lock")):
        known = _read_numbers(path)
        new = [key for key in keys if key not in known.given]
        given = {key: known.given[key] for key in keys if key in known.given}
        given |= {key: number for number, key in enumerate(new, known.last + 1)}
        if new:
            save_record(path, _Numbers(known.last + len(new), given))
    return [replace(change, number=given[key]) for change, key in zip(changes, keys, strict=True)]


def _decide(chosen: _Chosen, decide: Callable[[Kind, list[str]], Decided]) -> Decided:
    """Decide each. One that fails is held. If all fail, that is an error."""
    parts, errors = [], []
    for kind, ids in chosen:
        try:
            parts.append(decide(kind, ids))
        except (MemtendError, OSError) as failure:
            errors.append(explained(failure))
            parts.append(Decided((), (), _held(ids, errors[-1]), ()))
    result = Decided(
        events=tuple(event for part in parts for event in part.events),
        decided=tuple(id_ for part in parts for id_ in part.decided),
        held=tuple(held for part in parts for held in part.held),
        warnings=tuple(warning for part in parts for warning in part.warnings),
        settled=tuple(id_ for part in parts for id_ in part.settled),
    )
    if errors and not result.decided:
        first = errors[0]
        message = "\n".join(error.message for error in errors)
        data = dict(first.data or {}) | msgspec.to_builtins(result)
        raise MemtendError(first.code, message, *first.suggestions, data=data)
    return result


def _held(ids: Sequence[str], error: MemtendError) -> tuple[NotDecided, ...]:
    """Say why each was held. A refusal may carry its own list, or the diff as it is now."""
    data = error.data or {}
    common = {"code": error.code, "reason": error.message, "diff": data.get("diff")}
    held = data.get("held") or [{"id": id_, **common} for id_ in ids]
    return msgspec.convert(held, tuple[NotDecided, ...])
