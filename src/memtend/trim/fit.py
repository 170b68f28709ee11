"""Move detail out until each document meets its target, by every gauge of the agent's."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from memtend.hosts.contents import Contents
from memtend.hosts.loading import Gauge, Unit
from memtend.trim import topics
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.entry import Entry
from memtend.trim.moves import hot_clauses, plan_move, shows_no_rule, why_in_place
from memtend.trim.proposal import Item, Total
from memtend.trim.room import Room, size_of, target_of
from memtend.trim.snapshot import Snapshot
from memtend.trim.suggested import stop_suggesting_what_breaks, suggested_file
from memtend.trim.verdicts import Worksheet

# Moving one of these away would hide a question that only the owner can answer.
_MUST_BE_ANSWERED = {"status", "conflict", "outdated", "threat"}


class _Round(NamedTuple):
    """One round of moves. A later one asks less of what it moves."""

    why: str
    is_strict: bool
    """Only what the rules prove to be detail moves, and only if that is well worth a note."""


_FOR_THE_TARGET = _Round("Look-up detail, moved to make room: the file is over its target.", True)
_FOR_THE_INDEX = _Round("An index is for links to topics, and this one needs the room.", False)
_FOR_THE_CAP = _Round("It shows no sign of a rule, and makes room for what is cut.", False)
_POINTERS_WORTH = 2
"""In a strict round, a note takes at least this many times the size of its pointer."""
_LOADED_PERCENT = 95
"""How full a file ends up if entries move only so that all of it loads."""


def total_of(before: Room, after: Room, store: str, percent: float) -> Total:
    """Give a file's totals, by the gauge that is tightest now."""
    gauge = before.tightest(store)
    return Total(
        current=gauge.used,
        projected=after.reading(store, gauge).used,
        ceiling=gauge.cap,
        target=target_of(gauge, percent),
        unit=gauge.unit,
        shared_by=gauge.shared_by,
        is_cut=before.is_cut(store),
        stays_cut=after.is_cut(store),
        is_idle=store in before.idle,
    )


class Fitting:
    """Turns verdicts into MOVEs. An edit that is not suggested frees no room."""

    def __init__(self, sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
        self._sheet, self._snapshot, self._verdicts = sheet, sheet.snapshot, verdicts
        self._obstacles: dict[Entry, str] = {}
        self._files: dict[str, Contents] = {}
        # A file that shares a cap with many others is asked for room by each of them.
        self._offer = cache(
            lambda e, item, turn: _offer(sheet.snapshot, sheet.cases[e], item, turn)
        )
        self._measure({item.store for item in verdicts.values() if item.is_suggested})

    def run(self) -> dict[str, Total]:
        """Make room, and give each file's totals."""
        stores, percent = self._snapshot.files, self._sheet.percent
        # A file meets its own caps first, as that also frees the ones that it shares.
        for is_shared in (False, True):
            for store in stores:
                for gauge in self._room.over_target(store, percent):
                    if bool(gauge.shared_by) == is_shared:
                        self._relieve(store, gauge)
        self._measure(list(self._files))  # a later note may have taken an earlier one's name
        totals = {s: total_of(self._sheet.room, self._room, s, percent) for s in stores}
        return {s: replace(total, shortfall=self._shortfall(s)) for s, total in totals.items()}

    def _measure(self, stores: Collection[str]) -> None:
        """Measure again, after the verdicts on these files have changed."""
        sheet, verdicts = self._sheet, self._verdicts
        verdicts |= topics.with_topics(self._snapshot, verdicts)
        stop_suggesting_what_breaks(sheet, verdicts, stores)
        self._files |= {store: suggested_file(sheet, verdicts, store) for store in stores}
        self._room = sheet.room.after(self._files)

    def _relieve(self, store: str, gauge: Gauge) -> None:
        """Move what is surely look-up detail. Then, if need be, what shows no sign of a rule."""
        percent = self._sheet.percent
        self._move(store, gauge, percent, _FOR_THE_TARGET)
        if self._snapshot.host.documents[store].role == "index":
            self._move(store, gauge, percent, _FOR_THE_INDEX)
        elif self._room.is_cut(store) and self._room.reading(store, gauge).used > gauge.cap:
            self._move(store, gauge, max(percent, _LOADED_PERCENT), _FOR_THE_CAP)

    def _move(self, store: str, gauge: Gauge, percent: float, turn: _Round) -> None:
        def excess() -> int:
            return self._room.reading(store, gauge).used - target_of(gauge, percent)

        if excess() <= 0:
            return
        is_cut = self._room.is_cut(store)
        stores = [name for name in gauge.shared_by or (store,) if name in self._snapshot.files]
        moves = dict(self._offers(stores, turn, is_cut))
        savings = {
            entry: _size_left(entry, self._verdicts[entry], gauge.unit)
            - size_of(move.replacement, gauge.unit)
            for entry, move in moves.items()
        }
        best = self._best_first(moves, savings, gauge.unit, turn)
        usable = [entry for entry in best if self._verdicts[entry].decided_by == "rules"]
        # A model's verdict gives way last, and only if that reaches the target or lifts a cut.
        if sum(savings[entry] for entry in best) >= excess() or is_cut:
            usable += [entry for entry in best if self._verdicts[entry].decided_by != "rules"]
        usable.reverse()
        while usable and (wanted := excess()) > 0:
            if gauge.unit == "lines":  # an entry may take a blank line with it
                wanted = math.ceil(wanted / 2)
            while usable and wanted > 0:
                entry = usable.pop()
                wanted -= savings[entry]
                self._verdicts[entry] = moves[entry]
            self._measure(stores)  # pointers take some of the saving back

    def _offers(
        self, stores: Sequence[str], turn: _Round, is_cut: bool
    ) -> Iterator[tuple[Entry, Item]]:
        for entry in (e for store in stores for e in self._snapshot.entries_of[store]):
            item = self._verdicts[entry]
            is_doubted = item.decided_by == "model" and item.is_doubtful and not item.group
            if is_doubted and is_cut:  # it frees no room, and must not keep a rule from loading
                item = self._sheet.verdicts[entry]
            # The members of a merge are MOVEs too.
            if item.verdict == "KEEP" or (item.verdict == "TRIM" and item.is_suggested):
                offer = self._offer(entry, item, turn)
                if isinstance(offer, str):
                    self._obstacles[entry] = offer
                else:
                    yield entry, offer

    def _best_first(
        self, moves: Mapping[Entry, Item], savings: Mapping[Entry, int], unit: Unit, turn: _Round
    ) -> list[Entry]:
        """Order moves by saving for risk. Those that share a pointer go together, if it pays."""
        worth = {entry: savings[entry] / _risk(self._sheet.cases[entry]) for entry in moves}
        placed = topics.with_topics(self._snapshot, self._verdicts | dict(moves))
        pointed = {item.destination for item in self._verdicts.values() if item.is_suggested}
        groups: defaultdict[Hashable, list[Entry]] = defaultdict(list)
        for entry in sorted(moves, key=lambda entry: -worth[entry]):
            self._obstacles[entry] = "too short to gain from a pointer"
            if savings[entry] > 0:
                groups[placed[entry].destination if placed else entry].append(entry)

        def pays(note: Hashable) -> bool:
            is_free = not placed or note in pointed
            cost = 0 if is_free else size_of(placed[groups[note][0]].pointer, unit)
            least = cost * _POINTERS_WORTH if turn.is_strict else cost + 1
            return sum(savings[entry] for entry in groups[note]) >= least

        gainful = [group for note, group in groups.items() if pays(note)]
        gainful.sort(key=lambda group: -sum(worth[entry] for entry in group))
        return [entry for group in gainful for entry in group]

    def _shortfall(self, store: str) -> str | None:
        """Say why a file stays over its target, if it does."""
        if not (over := self._room.over_target(store, self._sheet.percent)):
            return None
        gauge, verdicts = over[0], self._verdicts
        excess = f"{gauge.used - target_of(gauge, self._sheet.percent):,} {gauge.unit}"
        entries = self._snapshot.entries_of[store]
        raise_it = "" if gauge in self._room.caps[store] else ", or raise the ceiling"
        edited = [entry for entry in entries if verdicts[entry].verdict != "KEEP"]
        if doubted := [entry for entry in edited if not verdicts[entry].is_suggested]:
            more = sum(
                size_of(entry.text, gauge.unit) - size_of(verdicts[entry].replacement, gauge.unit)
                for entry in doubted
            )
            others = f" Those that are not suggested would save {more:,} more." if more > 0 else ""
            return (
                f"The suggested edits leave it {excess} over the target.{others} "
                f"Rewrite or remove some entries yourself{raise_it}."
            )
        staying = (e for e in entries if e in self._obstacles and not verdicts[e].moves_out)
        obstacles = Counter(self._obstacles[entry] for entry in staying)
        counts = "; ".join(f"{count} {kind}" for kind, count in obstacles.most_common())
        rest = f" The entries that cannot move: {counts}." if counts else ""
        advice = f"Rewrite some by hand{raise_it}."
        if all(item.decided_by != "model" for item in verdicts.values()):
            spec = self._snapshot.host.model_spec or "SPEC"
            advice = f"A model is needed to merge and shorten them: memtend trim --model {spec}"
        return f"{excess} too many remain after every safe move.{rest} {advice}"


def _offer(snapshot: Snapshot, case: Diagnosis, item: Item, turn: _Round) -> Item | str:
    """Give a MOVE for this entry, or name the kind of entry that it is, which cannot have one."""
    if case.entry in snapshot.spared:
        return "pinned or kept by you"
    if item.decided_by == "agent":
        return "that the agent gave its own verdict"
    if obstacle := why_in_place(snapshot, case.entry):
        return obstacle
    if not case.entry.is_readable:
        return "in a language that the rules cannot read"
    if case.entry.secret_kinds:
        return "waiting to lose a credential"
    is_asked = any(f.category in _MUST_BE_ANSWERED and not f.dead for f, _ in case.findings)
    if is_asked and not case.is_in_series:
        return "waiting for your answer"
    cuts = [case.entry.debris, *(f.reason for f, _ in case.findings if f.dead)]
    is_whole = not turn.is_strict and shows_no_rule(case)
    offer = plan_move(snapshot, case, " ".join([*cuts, turn.why]).strip(), is_whole=is_whole)
    if offer and offer.after < item.after:
        return replace(offer, survivors=item.survivors)
    if hot_clauses(case, has_pointer=case.entry.store not in snapshot.with_context):
        return "that may hold rules or preferences"
    return "too short to gain from a pointer"


def _size_left(entry: Entry, item: Item, unit: Unit) -> int:
    return size_of(item.replacement if item.is_suggested else entry.text, unit)


def _risk(case: Diagnosis) -> float:
    """Weigh moving it: values get looked up anyway, but advice only works when it is in view."""
    body = case.entry.body
    density = min(1, 3 * len(body.facts) / max(1, len(body.words)))
    advice = sum(clause.is_instruction for clause in body.clauses) / len(body.clauses)
    return (2 - density + advice) / (2 if case.findings else 1)
