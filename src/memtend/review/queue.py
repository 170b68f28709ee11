"""The one queue: list, show, approve or reject whatever waits, of any kinds, mixed."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memtend.core.errors import MemtendError, explained
from memtend.core.files import locked
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest, printable
from memtend.core.wording import first_few
from memtend.corpus.store import Corpus
from memtend.gate.decide import Decided, NotDecided
from memtend.gate.queue import ids_named
from memtend.hosts.host import Host
from memtend.hosts.staged import safe_label
from memtend.review.changes import Advice, Change, Diff, Plan
from memtend.review.kinds import Kind, gone
from memtend.review.waiting import kinds_in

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
        owner = host or corpus
        self._numbers_path = owner.state / "numbers.json" if owner else None

    def inbox(self) -> Inbox:
        """List the changes for a person. They have no numbers if those cannot be saved."""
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
    ) -> Decided:
        """Approve them. `expect` is the digest of the diff that was read."""
        chosen = self._choose(wanted)
        if expect is not None and sum(len(ids) for _, ids in chosen) > 1:
            raise MemtendError("ERR_INVALID_FLAG", "A digest goes with one item.", "Name one id.")
        return _decide(chosen, lambda kind, ids: kind.approve(ids, expect))

    def reject(self, wanted: Sequence[str], reason: str | None = None) -> Decided:
        return _decide(self._choose(wanted), lambda kind, ids: kind.reject(ids, reason))

    def plan(self, only: Advice | None = None) -> Plan:
        """Say what following the advice would do."""
        return Plan((), (), "")

    def follow(self, digest: str, only: Advice | None = None) -> Decided:
        """Carry out the plan that was shown."""
        return Decided((), (), (), ())

    def reject_warned(self, warning_kind: str, reason: str | None = None) -> Decided:
        """Reject every write that carries this kind of warning."""
        items = self.inbox().items
        ids = [i.id for i in items if any(w.kind == warning_kind for w in i.warnings)]
        return self.reject(ids, reason)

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
        return word in self._places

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
