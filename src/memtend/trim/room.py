"""Measure documents in the agent's own units, as they are and after edits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from memtend.hosts.contents import Contents
from memtend.hosts.host import Host
from memtend.hosts.loading import Gauge, Loading, Unit
from memtend.hosts.settings import BUDGET_KEY

_TELLING_PERCENT = 50


@dataclass(frozen=True)
class Room:
    """The gauges of some version of the documents."""

    host: Host
    files: Mapping[str, Contents]
    ceilings: Mapping[str, int]
    caps: Mapping[str, tuple[Gauge, ...]]
    """The gauges at which the agent cuts each document."""
    budgeted: frozenset[str]
    """The documents whose ceiling counts too, in characters."""
    idle: frozenset[str]
    """The documents that would not load at any size."""
    _measured: dict[tuple[str, str], tuple[Gauge, ...]] = field(default_factory=dict)

    def gauges(self, store: str) -> list[Gauge]:
        budget = Gauge(self.files[store].chars, self.ceilings[store], "characters")
        return [*self.caps[store], *([budget] if store in self.budgeted else [])]

    def tightest(self, store: str) -> Gauge:
        """Give the fullest gauge. One that is shared and mostly empty says little of a file."""
        gauges = self.gauges(store)
        telling = [g for g in gauges if len(g.shared_by) < 2 or g.percent >= _TELLING_PERCENT]
        return max(telling or gauges, key=lambda gauge: gauge.percent)

    def reading(self, store: str, like: Gauge) -> Gauge:
        """Give what a gauge of another version reads in this one."""
        return _find(self.gauges(store), like) or replace(like, used=0)

    def over_target(self, store: str, percent: float) -> list[Gauge]:
        """Give the gauges that are past the target, the tightest first."""
        over = (g for g in self.gauges(store) if g.used > target_of(g, percent))
        return [] if store in self.idle else sorted(over, key=lambda gauge: -gauge.percent)

    def is_cut(self, store: str) -> bool:
        """Tell whether it, or a document that shares a cap with it, is past that cap."""
        return store not in self.idle and any(g.used > g.cap for g in self.caps[store])

    def after(self, edited: Mapping[str, Contents]) -> "Room":
        """Measure again. A shared gauge gains what each of its documents gains."""
        changed = {
            store: self._gauges_of(store, file)
            for store, file in edited.items()
            if self.caps[store] and file.text != self.files[store].text
        }

        def growth(store: str, like: Gauge) -> int:
            old, new = _find(self.caps[store], like), _find(changed[store], like)
            return new.used - old.used if old and new else 0

        def measured(store: str, gauge: Gauge) -> Gauge:
            counted = changed.keys() & (gauge.shared_by or (store,))
            return replace(gauge, used=gauge.used + sum(growth(s, gauge) for s in counted))

        caps = {s: tuple(measured(s, gauge) for gauge in own) for s, own in self.caps.items()}
        files = {**self.files, **edited}
        return Room(self.host, files, self.ceilings, caps, self.budgeted, self.idle)

    def _gauges_of(self, store: str, file: Contents) -> tuple[Gauge, ...]:
        if (store, file.text) not in self._measured:
            self._measured[store, file.text] = self.host.loading(store, file).gauges
        return self._measured[store, file.text]


def measure(
    host: Host,
    files: Mapping[str, Contents],
    ceilings: Mapping[str, int],
    loadings: Mapping[str, Loading] | None = None,
) -> Room:
    """Measure the documents as they are. Pass their `loadings` if those are at hand."""
    if loadings is None:  # an agent that enforces its ceilings cuts nothing
        is_cutting = not host.enforces_ceilings
        loadings = {s: host.loading(s, f) if is_cutting else Loading() for s, f in files.items()}
    # A file may be left no room at all, and every figure is shown as a share of its cap.
    caps = {s: tuple(replace(g, cap=max(1, g.cap)) for g in loadings[s].gauges) for s in files}
    has_budget = host.settings().get(BUDGET_KEY) is not None
    budgeted = (
        store
        for store in files
        if not caps[store] or (has_budget and ceilings[store] != host.documents[store].cap)
    )
    idle = (
        store
        for store in files
        if loadings[store].why_not and not any(g.used > g.cap for g in caps[store])
    )
    return Room(host, files, ceilings, caps, frozenset(budgeted), frozenset(idle))


def target_of(gauge: Gauge, percent: float) -> int:
    return int(gauge.cap * percent / 100)


def size_of(text: str | None, unit: Unit) -> int:
    """Estimate what an entry takes of a gauge. Only the host can measure a whole document."""
    if not text:
        return 0
    if unit == "lines":
        return text.count("\n") + 1
    return len(text.encode(errors="replace")) if unit == "bytes" else len(text)


def _find(gauges: Iterable[Gauge], like: Gauge) -> Gauge | None:
    """Find the same gauge. The first of the files that share a cap may have it as its own."""
    return max(
        (gauge for gauge in gauges if gauge.unit == like.unit),
        key=lambda gauge: (bool(gauge.shared_by) == bool(like.shared_by), gauge.cap == like.cap),
        default=None,
    )
