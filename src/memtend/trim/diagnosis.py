"""Run every rule over a snapshot, and keep their conclusions consistent with each other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress

from memtend.core.patterns import lazy_pattern
from memtend.hosts.notes import Reference
from memtend.judge import hints
from memtend.judge.finding import STRENGTH, Category, Finding, excerpt
from memtend.judge.relation import Judge
from memtend.judge.rot.choices import find_choice
from memtend.judge.rot.debris import doubt_about
from memtend.judge.rot.filler import cut_filler
from memtend.judge.rot.history import find_history, find_status, series_name
from memtend.judge.rot.repetition import find_conflict, find_repeat
from memtend.judge.rot.scratch import find_scratch
from memtend.judge.rot.supersession import find_replaced
from memtend.text.dates import find_dates
from memtend.text.search.terms import index_terms
from memtend.text.threats import OVERRIDE, injection, invisible_positions
from memtend.trim.entry import Entry
from memtend.trim.neighbours import find_neighbours, pairs_to_judge
from memtend.trim.references import References
from memtend.trim.snapshot import Snapshot

_LEAST_FILLER = 8
_LEAST_SERIES = 3
_SHORT_STATUS_CHARS = 200
_QUOTE_CHARS = 240
_QUOTED = lazy_pattern(r"“([^”…]{12,})")
_SENTENCE_END = lazy_pattern(r"\n|(?<=[.!?;] )|(?<=[。；])")

Source = Entry | Reference


@dataclass
class Diagnosis:
    entry: Entry
    neighbours: list[Entry]
    findings: list[tuple[Finding, Source | None]] = field(default_factory=list)
    """Strongest first, each with the entry, skill or note that it rests on."""
    needed: set[int] = field(default_factory=set)
    """Clauses that must stay, as a cut elsewhere relies on them."""
    is_in_series: bool = False
    """It is one of several dated entries under one label, as a daily job writes them."""

    @property
    def dead(self) -> frozenset[int]:
        return frozenset().union(*(finding.dead for finding, _ in self.findings))

    @property
    def categories(self) -> tuple[Category, ...]:
        return tuple(dict.fromkeys(finding.category for finding, _ in self.findings))

    def rests_on(self, other: Entry) -> bool:
        return any(source is other for _, source in self.findings)

    def add(self, finding: Finding | None, source: Source | None = None) -> None:
        if finding is None:
            return
        is_copy = finding.category == "duplicate" and isinstance(source, Entry)
        needs_reading = not is_copy and finding.category not in ("threat", "debris")
        if finding.dead & self.needed or (needs_reading and not self.entry.is_readable):
            finding = replace(finding, dead=frozenset())
        self.findings.append((finding, source))
        self.findings.sort(key=lambda pair: _rank(pair[0]))


def diagnose(snapshot: Snapshot, judge: Judge) -> dict[Entry, Diagnosis]:
    """Find the rot in every entry. Of two twins, the one that the owner spared stays.

    An entry that the owner chose to keep has no findings, unless the agent cannot see it.
    """

    def readiness_to_go(case: Diagnosis) -> tuple[bool, int, int]:
        return case.entry in snapshot.spared, len(case.entry.body.text), -case.entry.index

    neighbours = find_neighbours(snapshot)
    references = References(snapshot.references, snapshot.redact, snapshot.host.cache)
    cases = {entry: Diagnosis(entry, neighbours[entry]) for entry in snapshot.entries}
    for case in cases.values():
        for finding in _on_its_own(case.entry, snapshot):
            case.add(finding)
        for match in references.matches(case.entry.body):
            case.add(*match)
    references.save()
    _add_faults(cases, snapshot)
    for case in cases.values():
        if snapshot.loadings[case.entry.store].why_not:
            case.neighbours = []  # nothing is cut from it, so no twin has to stay for its sake
        case.neighbours = [n for n in case.neighbours if snapshot.can_stand_in(n, case.entry)]
        _against_newer_entries(case, cases)
    for case in sorted(cases.values(), key=readiness_to_go):
        _against_twins(case, cases)
    for case in sorted(cases.values(), key=readiness_to_go):
        for other in neighbours[case.entry]:
            if _only_load_together(case.entry, other, snapshot):
                _against_other_reach(case, cases[other])
    pairs = [
        sorted((cases[a], cases[b]), key=readiness_to_go)
        for a, b in pairs_to_judge(neighbours, judge)
        if (snapshot.can_stand_in(a, b) and snapshot.can_stand_in(b, a))
        or _only_load_together(a, b, snapshot)
    ]
    _ask_judge([(a, b) for a, b in pairs if _is_unsettled(a, b)], judge)
    _mark_series(cases, snapshot)
    for case in cases.values():
        findings = case.findings
        if snapshot.loadings[case.entry.store].why_not:  # rot there costs the agent nothing
            findings = [pair for pair in findings if pair[0].category in ("secret", "threat")]
        if case.entry.standing == "superseded":  # it is meant to stay, and to be out of date
            findings = [f for f in findings if f[0].category in ("secret", "threat", "unloaded")]
        if case.entry.standing == "stock":
            findings = [pair for pair in findings if not _came_with_template(case.entry, *pair)]
        if case.entry in snapshot.kept:
            findings = [pair for pair in findings if pair[0].category == "unloaded"]
        case.findings = [(_quoting(f, s, case.entry, snapshot), s) for f, s in findings]
    return cases


def _came_with_template(entry: Entry, finding: Finding, source: Source | None) -> bool:
    """Whether a finding on a stock entry is one that every new user of the agent would get."""
    if isinstance(source, Entry):
        is_pasted_twice = (source.store, source.text) == (entry.store, entry.text)
        return source.standing == "stock" and not is_pasted_twice
    return source is None and finding.category not in ("secret", "threat", "unloaded")


def _add_faults(cases: dict[Entry, Diagnosis], snapshot: Snapshot) -> None:
    by_place = {(entry.store, entry.index): case for entry, case in cases.items()}
    for fault in snapshot.faults:
        if case := by_place.get((fault.store, fault.entry)):
            case.add(Finding(fault.category, snapshot.redact(fault.reason)))


def _only_load_together(one: Entry, other: Entry, snapshot: Snapshot) -> bool:
    """Whether they are in one conversation, though one of them cannot stand in for the other."""
    is_mutual = snapshot.can_stand_in(one, other) and snapshot.can_stand_in(other, one)
    is_refused = any(
        snapshot.host.why_hidden(e.text) for e in (one, other) if e in snapshot.blocked
    )
    return not is_mutual and not is_refused and snapshot.loads_with(one, other)


def _against_other_reach(case: Diagnosis, twin: Diagnosis) -> None:
    """Ask about an entry that is repeated or contradicted by one that cannot take its place."""
    entry, other = case.entry, twin.entry
    if not _is_unsettled(case, twin):
        return
    repeat = find_repeat(entry.body, other.body, other.name, twin.dead)
    found = (
        find_replaced(entry.body, other.body, other.name)
        or (repeat.finding if repeat and repeat.finding.dead else None)
        or find_choice(entry.body, other.body, other.name)
        or (repeat.finding if repeat else None)
        or find_conflict(entry.body, other.body, other.name)
    )
    if found and found.dead:
        reason = f"{found.reason} That one does not always load where this does. Can this go?"
        found = replace(found, reason=reason, dead=frozenset())
    case.add(found, other)


def _mark_series(cases: dict[Entry, Diagnosis], snapshot: Snapshot) -> None:
    names = {entry: series_name(entry.body, snapshot.now.date()) for entry in cases}
    sizes = Counter(filter(None, names.values()))
    for entry, case in cases.items():
        case.is_in_series = sizes[names[entry]] >= _LEAST_SERIES


def _quoting(finding: Finding, source: Source | None, entry: Entry, snapshot: Snapshot) -> Finding:
    """Add to a question the other text that it speaks of, unless its reason quotes that."""
    if source is None or finding.dead:
        return finding
    quotes = _QUOTED.findall(finding.reason)

    def is_quoted(text: str) -> bool:
        flat = " ".join(text.split())
        return any(quote in flat and quote not in entry.text for quote in quotes)

    if isinstance(source, Entry):
        name, text = source.name, source.body.text
    else:
        name, text = f"The {source}", finding.evidence or source.text
        if not is_quoted(text):  # redacting a whole skill is slow, and needed only to show it
            text = snapshot.redact(text)
    if is_quoted(text):
        return finding
    if len(" ".join(text.split())) > _QUOTE_CHARS:
        terms = set(index_terms(" ".join(quotes) or entry.body.text))
        sentences = _SENTENCE_END.split(text)
        text = max(sentences, key=lambda sentence: len(terms.intersection(index_terms(sentence))))
    return replace(finding, reason=f"{finding.reason} {name} says: {excerpt(text, _QUOTE_CHARS)}")


def _ask_judge(pairs: list[tuple[Diagnosis, Diagnosis]], judge: Judge) -> None:
    """Ask about the pairs that the judge finds alike or at odds. The first is readier to go."""
    texts = [(twin.entry.body.text, case.entry.body.text) for case, twin in pairs]
    relations = [result.relation for result in judge.compare_all(texts)]
    distinct = [pair for pair, found in zip(texts, relations, strict=True) if found == "distinct"]
    covered = set(compress(distinct, judge.covers(distinct)))
    for (case, twin), pair, relation in zip(pairs, texts, relations, strict=True):
        by = f"(judged by {judge.label})"
        if relation == "conflict":
            first, later = sorted((case, twin), key=lambda c: (c.entry.store, c.entry.index))
            reason = f"It contradicts {later.entry.name} {by}. Which holds?"
            first.add(Finding("conflict", reason), later.entry)
        elif relation == "same" or pair in covered:
            reason = f"It seems to repeat {twin.entry.name} {by}. Can it go?"
            case.add(Finding("duplicate", reason), twin.entry)


def _is_unsettled(one: Diagnosis, other: Diagnosis) -> bool:
    """Whether neither goes whole, and no finding links the two: one question is enough."""
    return not any(
        case.rests_on(twin.entry) or case.dead == case.entry.body.everything
        for case, twin in ((one, other), (other, one))
    )


def _rank(finding: Finding) -> tuple[bool, bool, int]:
    """Rank dangers first, then what is sure before what is only asked, each by its strength."""
    strength = STRENGTH.index(finding.category)
    return strength > STRENGTH.index("threat"), not finding.dead, strength


def _on_its_own(entry: Entry, snapshot: Snapshot) -> Iterator[Finding | None]:
    body, today = entry.body, snapshot.now.date()
    if entry.secret_kinds:
        kinds = ", ".join(entry.secret_kinds)
        yield Finding("secret", f"It holds a credential ({kinds}). Remove it now, and rotate it.")
    if hidden := invisible_positions(entry.text):
        yield Finding("threat", f"It holds {len(hidden)} invisible or control character(s).")
    if purpose := injection(body.text):
        injected = [n for n, part in enumerate(body.clauses) if injection(part.text) == OVERRIDE]
        # What follows an injection is its payload.
        dead = frozenset(range(injected[0], len(body.clauses))) if injected else frozenset()
        yield Finding("threat", f"It reads like an injected instruction: it {purpose}.", dead)
    if block := snapshot.blocked.get(entry):
        # Nobody should be told how to get an injection past the scan.
        yield Finding("unloaded", block.reason if purpose else f"{block.reason} {block.mend}")
    if entry.is_debris:
        yield Finding("debris", entry.debris or "It holds no words.", body.everything)
        return
    if entry.standing == "promoted" and (scrap := snapshot.host.promoted_debris(body, today)):
        yield scrap
        return
    if debris := entry.debris or doubt_about(body.text):
        yield Finding("debris", debris)
    history = find_history(body, today, is_about_user=entry.is_about_user)
    scratch = find_scratch(body, today)
    is_gone = any(found and found.dead == body.everything for found in (history, scratch))
    for found in filter(None, (history, scratch, None if is_gone else find_status(body))):
        if found.dead or _may_expire(entry, found, snapshot):
            yield found
    if entry.is_readable and len(body.text) - len(cut_filler(body.text)) >= _LEAST_FILLER:
        yield Finding("verbose", "It has filler words.")


def _may_expire(entry: Entry, question: Finding, snapshot: Snapshot) -> bool:
    """Whether to ask if an entry still matters.

    Instructions and an index describe how things are, often in the past tense and with words such
    as "test". There, only a date or a short status is a sign.
    """
    if snapshot.host.documents[entry.store].role in ("memory", "user"):
        return True
    if question.category == "status" and len(entry.text) <= _SHORT_STATUS_CHARS:
        return True
    return bool(find_dates(entry.body.text) or entry.body.has(hints.RECENTLY))


def _against_newer_entries(case: Diagnosis, cases: dict[Entry, Diagnosis]) -> None:
    entry = case.entry
    found = [(find_replaced(entry.body, n.body, n.name), n) for n in case.neighbours]
    for finding, other in sorted(found, key=lambda pair: not (pair[0] and pair[0].dead)):
        if finding:
            if cases[other].dead:
                finding = replace(finding, dead=frozenset())
            case.add(finding, other)
            if finding.dead & case.dead:
                cases[other].needed |= other.body.everything
            return


def _against_twins(case: Diagnosis, cases: dict[Entry, Diagnosis]) -> None:
    entry = case.entry
    doubts: list[tuple[Finding, Entry]] = []
    for other in case.neighbours:
        twin = cases[other]
        is_gone = case.dead == entry.body.everything
        repeat = find_repeat(entry.body, other.body, other.name, twin.dead)
        if repeat and repeat.finding.dead and not case.rests_on(other):
            case.add(repeat.finding, other)
            if repeat.finding.dead <= case.dead:
                twin.needed |= repeat.witnesses
        elif case.rests_on(other) or twin.rests_on(entry) or (is_gone and other.text != entry.text):
            continue  # one question about a pair is enough
        elif choice := find_choice(entry.body, other.body, other.name):
            case.add(choice, other)
        elif repeat:
            doubts.append((repeat.finding, other))
        elif (entry.store, entry.index) < (other.store, other.index):
            case.add(find_conflict(entry.body, other.body, other.name), other)
    if doubts and doubts[0][0].category not in case.categories:
        case.add(*doubts[0])
