"""Work out where an inbox record belongs, by memhtml's scoring."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from memtend.core.records import Record
from memtend.corpus import paths
from memtend.corpus.memory import Memory
from memtend.corpus.settings import Settings

_NO_HOMES = tuple(folder.rstrip("/") for folder in (paths.INBOX, paths.ARCS, paths.PEOPLE))
_OPENS_A_FOLDER = ("project", "repo", "service", "system", "topic")
_NAMING = 3
_LEAST_SHARED = 2
_LEAST_PEERS = 3


class Shared(Record, frozen=True):
    entity: str
    records: int


class Home(Record, frozen=True, omit_defaults=True):
    dir: str
    to: str
    kind: Literal["existing", "new"]
    records: int
    score: int
    named: bool
    tagged: bool
    shared: tuple[Shared, ...]
    peers: int | None = None


class Alternative(Record, frozen=True):
    dir: str
    score: int


class Placement(NamedTuple):
    memory: Memory
    home: Home | None
    alternative: Alternative | None


def place_inbox(
    active: Sequence[Memory], settings: Settings, is_taken: Callable[[str], bool]
) -> list[Placement]:
    """Place each inbox record: existing homes first, then new ones, the busiest leading."""
    listed = sorted(filter(_is_unfiled, active), key=lambda memory: memory.path)
    places = list(map(_Folders(active, listed, settings, is_taken).place, listed)) if listed else []
    arriving = Counter(place.home.dir for place in places if place.home)

    def order(place: Placement) -> tuple[int, int, str]:
        home = place.home
        return (home.kind == "new", -arriving[home.dir], home.dir) if home else (2, 0, "")

    return sorted(places, key=order)


def folder_of(path: str) -> str:
    """Give the first two folders of a path."""
    return "/".join(path.split("/", 2)[:-1])


class _Folders:
    def __init__(
        self,
        active: Sequence[Memory],
        listed: Sequence[Memory],
        settings: Settings,
        is_taken: Callable[[str], bool],
    ) -> None:
        folders = [folder_of(memory.path) for memory in active]
        self._settings = settings
        self._sizes = Counter(folders)
        self._homes = {folder for folder in self._sizes if self._can_be_home(folder)}
        pairs = Counter(
            (e, f) for m, f in zip(active, folders, strict=True) for e in set(m.entities)
        )
        self._carriers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """By entity, how many records of each folder have it."""
        for (entity, folder), count in pairs.items():
            self._carriers[entity][folder] = count
        most = max(10, len(active) / 5)
        self._everywhere = {e for e, held in self._carriers.items() if sum(held.values()) > most}
        self._peers = Counter(entity for memory in listed for entity in set(memory.entities))
        self._is_taken = is_taken
        self._given: set[str] = set()
        self._slug, self._named_by = cache(paths.slug), cache(self._folders_named_by)

    def place(self, memory: Memory) -> Placement:
        entities = [e for e in dict.fromkeys(memory.entities) if e not in self._everywhere]
        named = [folder for entity in entities for folder in self._named_by(entity)]
        tagged = [folder for tag in memory.tags for folder in self._called(self._slug(tag))]
        scores = defaultdict[str, int](int)
        for folder in named:
            scores[folder] += _NAMING
        for folder in tagged:
            scores[folder] += 1
        for entity in entities:
            for folder in self._carriers[entity].keys() & self._homes:
                scores[folder] += self._carriers[entity][folder]
        ranked = sorted(scores, key=lambda folder: (-scores[folder], folder))
        leading = (Alternative(folder, scores[folder]) for folder in ranked)
        best, second = next(leading, None), next(leading, None)
        if best and (second is None or best.score > second.score):
            counts = ((entity, self._carriers[entity].get(best.dir, 0)) for entity in entities)
            shared = tuple(Shared(entity, count) for entity, count in counts if count)
            if best.dir in named or sum(item.records for item in shared) >= _LEAST_SHARED:
                to, size = self._give(best.dir, memory), self._sizes[best.dir]
                signs = best.dir in named, best.dir in tagged
                home = Home(best.dir, to, "existing", size, best.score, *signs, shared)
                return Placement(memory, home, second)
        return Placement(memory, self._new_home(memory, entities), best)

    def _new_home(self, memory: Memory, entities: Sequence[str]) -> Home | None:
        for entity in sorted(entities, key=lambda entity: -self._peers[entity]):
            kind, _, name = entity.partition(":")
            folder = f"resources/{self._slug(name.rpartition('/')[2])}"
            is_free = folder not in self._sizes and self._can_be_home(folder)
            if kind in _OPENS_A_FOLDER and self._peers[entity] >= _LEAST_PEERS and is_free:
                to = self._give(folder, memory)
                return Home(folder, to, "new", 0, _NAMING, True, False, (), self._peers[entity])
        return None

    def _folders_named_by(self, entity: str) -> set[str]:
        name = entity.partition(":")[2]
        return {
            f for text in (name, name.rpartition("/")[2]) for f in self._called(self._slug(text))
        }

    def _called(self, name: str) -> set[str]:
        return {f"areas/{name}", f"resources/{name}"} & self._homes

    def _can_be_home(self, folder: str) -> bool:
        # Every name without Latin letters has the slug "untitled", so that one says nothing.
        is_named = folder.startswith(("areas/", "resources/")) and not folder.endswith("/untitled")
        return is_named and folder not in _NO_HOMES and not self._settings.is_bucket(folder)

    def _give(self, folder: str, memory: Memory) -> str:
        stem = memory.path.rpartition("/")[2].removesuffix(".html")
        to = paths.free_path(folder, stem, lambda path: path in self._given or self._is_taken(path))
        self._given.add(to)
        return to


def _is_unfiled(memory: Memory) -> bool:
    is_in_inbox = memory.path.startswith(paths.INBOX) and not memory.path.startswith(paths.TASKS)
    return is_in_inbox and memory.memory_type not in ("task", "verdict")
