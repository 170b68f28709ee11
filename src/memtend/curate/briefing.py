"""Work out in code what needs a curator's attention, before any model is asked."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from typing import Any, TypeVar

from memtend.core.records import Record
from memtend.corpus import paths
from memtend.corpus.memory import Edge, Memory
from memtend.corpus.messages import cut
from memtend.corpus.search import Search
from memtend.corpus.settings import Settings
from memtend.corpus.version import Version
from memtend.curate.claims import Slot, facts_lost, fullest, slot_of, superseded_in
from memtend.curate.guards import entity_keys, moot
from memtend.curate.homes import Placement, place_inbox
from memtend.judge.relation import Judge
from memtend.text.secrets.redactor import Redactor

T = TypeVar("T")
Entry = dict[str, Any]

_LISTED = 50
_FEW = 20
_NEIGHBOURS = 3
_CLAIM_CHARS = 200


class LastCurate(Record, frozen=True):
    ref: str
    date: str


def brief(
    version: Version,
    settings: Settings,
    judge: Judge,
    slots: Sequence[Slot],
    search: Search,
    last: LastCurate | None,
    redactor: Redactor,
) -> Entry:
    """Write the briefing, in memhtml's shape. A claim is redacted before it is cut or split."""
    named = partial(_named, redactor)
    active = sorted(version.active(), key=lambda memory: memory.path)
    superseded = superseded_in(version)
    duplicates = [(slot.key, side) for slot in slots for side in slot.sides if len(side) > 1]
    contested = [slot for slot in slots if slot.is_contested]
    dangling = list(_dangling(version))
    inbox = place_inbox(active, settings, version.is_blocked)
    quota = settings.curator.placement_quota
    rated = (memory for memory in active if memory.confidence is not None)
    homes = Counter((place.home.dir, place.home.kind) for place in inbox if place.home)
    unlabeled = [m for m in active if not m.entities and not m.path.startswith(paths.PROJECTS)]
    return {
        "active": len(active),
        "archived": len(version.memories) - len(active),
        "inboxShare": sum(m.path.startswith(paths.INBOX) for m in active) / max(1, len(active)),
        "danglingLinks": len(dangling),
        "lastCurate": last,
        "placementQuota": quota,
        "judge": judge.name,
        "lowestConfidence": [
            named(memory, confidence=memory.confidence)
            for memory in nsmallest(_FEW, rated, key=lambda memory: memory.confidence or 0)
        ],
        **_list("duplicates", duplicates, lambda group: _duplicate(redactor, version, *group)),
        **_list("contradictions", contested, partial(_contradiction, redactor)),
        **_list("unlabeled", unlabeled, lambda m: named(m, memoryType=m.memory_type)),
        **_list(
            "supersededActive",
            sorted(superseded),
            lambda path: named(version.memories[path], by=superseded[path]),
        ),
        **_list(
            "danglingEdges",
            [(memory, edge) for memory, edge in dangling if not memory.archived],
            lambda found: _dangling_edge(version, *found),
        ),
        **_list("inbox", inbox, partial(_unfiled, redactor, version), quota + _FEW),
        "inboxWithHome": homes.total(),
        "inboxHomes": [{"dir": d, "kind": k, "inbox": n} for (d, k), n in homes.most_common(_FEW)],
        **_list("mootDetectedTasks", _moot(redactor, version, active), lambda entry: entry),
        # Last, as the search index may still be being built.
        **_list(
            "recent", _recent(active, last), partial(_with_neighbours, redactor, version, search)
        ),
    }


def _list(name: str, items: Sequence[T], entry: Callable[[T], Entry], cap: int = _LISTED) -> Entry:
    return {name: list(map(entry, items[:cap])), f"{name}Total": len(items)}


def _named(redactor: Redactor, memory: Memory, **fields: object) -> Entry:
    claim = cut(redactor.text(memory.statement), _CLAIM_CHARS)
    return {"path": memory.path, "claim": claim, **fields}


def _key_and_value(redactor: Redactor, key: str, memory: Memory) -> tuple[str, str]:
    """Give a claim's slot and value. It is redacted first, as words before a secret reveal it."""
    shown = redactor.text(memory.statement)
    return (key, slot_of(shown).value) if shown == memory.statement else slot_of(shown)


def _duplicate(redactor: Redactor, version: Version, key: str, side: Sequence[Memory]) -> Entry:
    shown = side[:_LISTED]
    keeper = fullest(shown)
    records = [
        _named(
            redactor,
            memory,
            inbound=len(version.linking_to(memory.path)),
            loses=[] if memory is keeper else facts_lost(memory, [keeper], redactor.secrets),
        )
        for memory in shown
    ]
    key, value = _key_and_value(redactor, key, keeper)
    return {"key": key, "value": value, "keep": keeper.path, "records": records}


def _contradiction(redactor: Redactor, slot: Slot) -> Entry:
    firsts = [side[0] for side in slot.sides]
    shown = [*firsts, *(memory for side in slot.sides for memory in side[1:])][:_FEW]
    records = [
        _named(redactor, memory, value=_key_and_value(redactor, slot.key, memory)[1])
        for memory in sorted(shown, key=lambda memory: memory.path)
    ]
    return {"key": _key_and_value(redactor, slot.key, firsts[0])[0], "records": records}


def _recent(active: Sequence[Memory], last: LastCurate | None) -> list[Memory]:
    since = last.date if last else ""
    new = (
        memory
        for memory in active
        if memory.created_at > since and memory.memory_type != "verdict" and not memory.is_protected
    )
    return sorted(new, key=lambda memory: memory.created_at, reverse=True)


def _with_neighbours(redactor: Redactor, version: Version, search: Search, memory: Memory) -> Entry:
    hits = search(f"{memory.title} {memory.statement}", _NEIGHBOURS + 1)
    others = [version.memories[hit.path] for hit in hits if hit.path != memory.path]
    neighbours = [_named(redactor, other) for other in others[:_NEIGHBOURS]]
    return _named(redactor, memory, createdAt=memory.created_at, neighbors=neighbours)


def _dangling(version: Version) -> Iterator[tuple[Memory, Edge]]:
    """Find links to nothing. One to a file that does not parse stays, as that may be mended."""
    linking = (memory for memory in version.memories.values() if memory.links)
    for memory in sorted(linking, key=lambda memory: memory.path):
        for edge in sorted(set(memory.links), key=lambda edge: (edge.href, edge.rel)):
            if edge.target not in version.memories and edge.target not in version.skipped:
                yield memory, edge


def _dangling_edge(version: Version, memory: Memory, edge: Edge) -> Entry:
    archived = next(reversed(version.archived_copies(edge.target)), None)
    heirs = (
        p for old in (archived, edge.target) if old for p in version.linking_to(old, "supersedes")
    )
    # What supersedes the old record does not thereby supersede its other heirs.
    successor = next((p for p in heirs if p != memory.path and edge.rel != "supersedes"), None)
    fields = {"rel": edge.rel, "href": edge.href, "archived": archived, "successor": successor}
    return {"path": memory.path, **fields, "protected": memory.is_protected}


def _unfiled(redactor: Redactor, version: Version, place: Placement) -> Entry:
    return _named(
        redactor,
        place.memory,
        memoryType=place.memory.memory_type,
        entities=place.memory.entities,
        inbound=len(version.linking_to(place.memory.path)),
        home=place.home,
        alternative=place.alternative,
    )


def _moot(redactor: Redactor, version: Version, active: Sequence[Memory]) -> list[Entry]:
    def carriers(entity: str) -> list[Memory]:
        return [version.memories[path] for path in version.lookup(entity_keys, entity)]

    found = ((task, moot(task, carriers)) for task in active if task.memory_type == "task")
    return [_named(redactor, task, **why._asdict()) for task, why in found if why]
