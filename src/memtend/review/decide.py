"""Show, approve or reject whatever waits, by id. The ids may be of any kinds, mixed."""

from collections.abc import Callable, Mapping, Sequence

import msgspec

from memtend.core.errors import MemtendError, explained
from memtend.core.wording import first_few
from memtend.gate.decide import Decided, NotDecided
from memtend.gate.queue import ids_named
from memtend.review.kinds import ItemDiff, Kind, kinds_in
from memtend.review.stores import Stores

_Chosen = list[tuple[Kind, list[str]]]


def diff(stores: Stores, wanted: Sequence[str]) -> list[ItemDiff]:
    """Give each item's diff. From now on, approving a write or an outside change means this one."""
    return [shown for kind, ids in _choose(stores, wanted) for shown in kind.show(ids)]


def approve(stores: Stores, wanted: Sequence[str], expect: str | None = None) -> Decided:
    chosen = _choose(stores, wanted)
    if expect is not None and sum(len(ids) for _, ids in chosen) > 1:
        raise MemtendError("ERR_INVALID_FLAG", "A digest goes with one item.", "Name one id.")
    return _decide(chosen, lambda kind, ids: kind.approve(ids, expect))


def reject(stores: Stores, wanted: Sequence[str], reason: str | None = None) -> Decided:
    return _decide(_choose(stores, wanted), lambda kind, ids: kind.reject(ids, reason))


def _choose(stores: Stores, wanted: Sequence[str]) -> _Chosen:
    """Find every item before any is decided, so that a mistyped id changes nothing."""
    kinds = kinds_in(stores)
    places: dict[str, list[int]] = {}  # items of two kinds may have one id
    for place, kind in enumerate(kinds):
        for id_ in kind.ids():
            places.setdefault(id_, []).append(place)
    words = [w for given in wanted for w in ([given] if given in places else given.split(","))]
    found = dict.fromkeys(_named(places, word.strip()) for word in words if word.strip())
    if not found:
        raise MemtendError("ERR_INVALID_FLAG", "Name an item by its id.", "See: memtend review")
    chosen: _Chosen = []
    for place, kind in enumerate(kinds):
        ids = [id_ for at, id_ in found if at == place]
        if kind.is_decided_singly:
            chosen += [(kind, [id_]) for id_ in ids]
        elif ids:
            chosen.append((kind, ids))
    return chosen


def _named(places: Mapping[str, list[int]], word: str) -> tuple[int, str]:
    """Find the one item that has this id, or else the one whose id starts with it."""
    matches = [(place, id_) for id_ in ids_named(word, places.keys()) for place in places[id_]]
    if len(matches) > 1:
        names = ", ".join(first_few([id_ for _, id_ in matches], 5))
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"{len(matches)} items start with {word[:40]!r}: {names}.",
            "Give more of the id. If two share it, use `memtend memory`, `skills` or `drift`.",
        )
    if not matches:
        problem = f"Nothing waits under {word[:40]!r}."
        raise MemtendError("ERR_NOT_FOUND", problem, "See: memtend review")
    return matches[0]


def _decide(chosen: _Chosen, decide: Callable[[Kind, list[str]], Decided]) -> Decided:
    """One that fails is held, and the others go ahead. If none does, that is an error."""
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
