"""Find whether an entry, or a clause of it, repeats or contradicts another text.

Only a copy word for word is cut, and the same words are not enough: "Port 80" means one thing after
"The shop is in Rome" and another after "The blog is in Oslo". Both copies must stand where no
context can change their sense.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from memtend.core import limits
from memtend.judge import hints
from memtend.judge.by_rules import are_near_twins, are_opposites, by_rules, rival_facts
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Clause, Passage, Statement, past_verbs
from memtend.text.facts import LOCATORS, QUANTITIES, Fact
from memtend.text.search.terms import fold
from memtend.text.terms import ONE_WORD, coverage, terms_in, weight
from memtend.text.tokens import case_sensitive, tokenize
from memtend.text.vocabulary import CONDITIONS, LIGHT, SCOPES

QUOTED = 200
"""How many characters of the other text a reason shows."""

# Each pair is a share of the terms, and about how many words that share must amount to.
_ENTRY_LIKENESS = ((0.5, 4.0), (0.6, 2.5), (0.99, 1.7))
# An agent saves a short remark again in whatever words come to it, and a rule most freely.
_REMARK_LIKENESS = (*_ENTRY_LIKENESS, (0.33, 2.7))
_RULE_LIKENESS = ((0.25, 1.7),)
_CLAUSE_LIKENESS = ((0.6, 2.8),)
# Two reports of one day's work share their frame, "Yesterday I fixed", whatever they tell.
_REPORT_LIKENESS = ((0.8, 2.5),)
_REMARK_CLAUSES = 2
_SAME_WORDS = 0.6
_LEAST_OF_THE_TWIN = 0.17
_CLAUSE_WORDS = 3
_WINDOW_CLAUSES = 3
_WIDEST_WINDOW = 12

Wording = tuple[str, ...]

_PUNCTUATION = frozenset(".!;。\n,、—–-()•:")
_CONTINUES = CONDITIONS | {"but", "and", "or", "then", "only"}
_WITH_OWN_SUBJECT = 3
_SELF_CONTAINED = 8


class Repeat(NamedTuple):
    finding: Finding
    witnesses: frozenset[int] = frozenset()
    """The clauses of the twin that must stay for the cut to be safe."""


def find_repeat(
    entry: Statement, twin: Statement, name: str, gone: Collection[int]
) -> Repeat | None:
    """Give a cut for a copy, and a question for a repeat in other words.

    `gone` are the twin's clauses that are being cut themselves, and so prove nothing.
    """
    if wording(entry.text) == wording(twin.text) and (entry.words or entry.text == twin.text):
        reason = f"It repeats {name} exactly: {excerpt(twin.text, QUOTED)}."
        if gone:
            return Repeat(Finding("duplicate", reason))
        return Repeat(Finding("duplicate", reason, entry.everything, twin.text), twin.everything)
    if len(entry.clauses) * len(twin.clauses) > limits.CLAUSE_PAIRS:
        return None
    if copies := _copied_clauses(entry, twin, gone):
        witnesses = frozenset(copies.values())
        reason = f"{name} already says {excerpt(twin.quote(witnesses), QUOTED)}."
        evidence = twin.without(twin.everything - witnesses)
        return Repeat(Finding("duplicate", reason, frozenset(copies), evidence), witnesses)
    # The question belongs on the shorter of the two.
    is_shorter = weight(entry.terms) <= weight(twin.terms)
    if is_shorter and (window := _likeness(entry, twin, _bounds(entry, twin))):
        if newer := _value_beside(entry, twin):
            reason = f"{name} speaks of this too, and of {newer.text}: {excerpt(twin.text, QUOTED)}"
            return Repeat(Finding("outdated", f"{reason}. Has that replaced it?"))
        reason = f"It seems to repeat {name}: {excerpt(window.text, QUOTED)}. Can it go?"
        return Repeat(Finding("duplicate", reason))
    for clause in entry.clauses:
        is_wordy = weight(clause.prose_terms) >= _CLAUSE_WORDS
        if is_wordy and (window := _likeness(clause, twin, _CLAUSE_LIKENESS)):
            quote = excerpt(window.text, QUOTED)
            reason = f"{excerpt(clause.text)} seems to repeat {name}: {quote}."
            return Repeat(Finding("duplicate", reason))
    return None


def find_conflict(entry: Statement, other: Statement, name: str) -> Finding | None:
    """Find that two texts cannot both hold. Neither says which is newer, so it is a question."""
    if len(entry.clauses) * len(other.clauses) > limits.CLAUSE_PAIRS:
        return None
    if _have_own_labels(entry, other):
        return None
    for ours, theirs in _on_one_subject(entry, other):
        rivals = rival_facts(ours, theirs)
        if not (
            are_opposites(ours, theirs)
            or _differ_in_one_value(ours, theirs, rivals)
            or by_rules(ours.text, theirs.text).relation == "conflict"
        ):
            continue
        is_amount = any(fact.kind in QUANTITIES for fact, _ in rivals)
        reason = f"It says {excerpt(ours.text)}, but {name} says {excerpt(theirs.text, QUOTED)}."
        return Finding("outdated" if is_amount else "conflict", f"{reason} Which holds?")
    return None


@lru_cache(maxsize=1024)
def claims_of(statement: Statement) -> list[Passage]:
    """Put each clause under the label, which gives it its topic."""
    if not statement.label.text:
        return list(statement.clauses)
    return [statement.window([number]) for number in range(len(statement.clauses))]


def _have_own_labels(entry: Statement, other: Statement) -> bool:
    """Whether their labels differ, as those of "Paper account: …" and "Live account: …" do."""
    return bool(entry.label.terms - other.terms and other.label.terms - entry.terms)


def _bounds(entry: Statement, twin: Statement) -> Sequence[tuple[float, float]]:
    if len(entry.clauses) > _REMARK_CLAUSES or _have_own_labels(entry, twin):
        return _ENTRY_LIKENESS
    is_a_rule = twin.is_instruction or twin.polarity
    is_short = len(twin.clauses) <= _WINDOW_CLAUSES
    return _RULE_LIKENESS if is_a_rule and is_short else _REMARK_LIKENESS


def _value_beside(entry: Statement, twin: Statement) -> Fact | None:
    """Find a value that a short twin sets beside one of the entry's, as news of a change does."""
    if entry.is_rule or entry.polarity or len(twin.clauses) > _WINDOW_CLAUSES:
        return None
    kinds = {fact.kind for fact in entry.facts if twin.holds(fact)}
    return next((f for f in twin.facts if f.kind in kinds and not entry.holds(f)), None)


def _likeness(
    claim: Passage, twin: Statement, bounds: Sequence[tuple[float, float]]
) -> Passage | None:
    """Find the few clauses of `twin` that say most of `claim`, if that is enough to ask about."""
    if claim.has(hints.RECENTLY) and past_verbs(claim):
        bounds = _REPORT_LIKENESS

    def is_enough(terms: frozenset[str]) -> bool:
        share, shared = coverage(claim.terms, terms), weight(claim.terms & terms)
        return any(share >= least and shared >= words for least, words in bounds)

    if not is_enough(twin.terms):
        return None
    size = min(_WINDOW_CLAUSES + len(claim.text) // 80, _WIDEST_WINDOW)
    best, span = 0.0, range(0)
    for start in range(len(twin.clauses)):
        terms = set(twin.label.terms)
        for end in range(start, min(start + size, len(twin.clauses))):
            terms |= twin.clauses[end].terms
            found = (weight(claim.terms & terms), start - end)
            if found > (best, 1 - len(span)):
                best, span = found[0], range(start, end + 1)
    window = twin.window(span)
    # In other words, a rule is as often turned round: "never without leave", "ask first".
    is_close = coverage(claim.terms, window.terms) >= _SAME_WORDS
    if is_close and "not" in claim.polarity and not window.polarity:
        return None
    # A clause has no label, so it is also set against the twin's words without theirs.
    is_other = any(are_near_twins(claim, text) for text in (window, Passage(twin.quote(span))))
    if is_other or are_opposites(claim, window) or not is_enough(window.terms):
        return None
    # The words inside one address or path do not make two texts alike.
    is_alike = coverage(claim.prose_terms, window.terms) >= min(least for least, _ in bounds)
    # A long passage has a few of any claim's words by chance.
    is_by_chance = not is_close and coverage(window.terms, claim.terms) < _LEAST_OF_THE_TWIN
    return window if is_alike and not is_by_chance else None


def _on_one_subject(entry: Statement, other: Statement) -> Iterator[tuple[Passage, Passage]]:
    """Yield pairs of clauses that share most of their words, but not all."""
    ours, theirs = claims_of(entry), claims_of(other)
    for (here, a), (there, b) in product(enumerate(ours), enumerate(theirs)):
        # Later clauses may be about whatever their entries opened with, so they must name more.
        least = 2 * ONE_WORD if here and there else ONE_WORD
        if (
            weight(a.terms & b.terms) < least
            or entry.clauses[here].folded == other.clauses[there].folded
        ):
            continue
        is_close = max(coverage(a.prose_terms, b.terms), coverage(b.prose_terms, a.terms)) >= 0.5
        if (is_close or not a.prose_terms) and not (
            here and there and are_near_twins(ours[0], theirs[0])
        ):
            yield a, b


def _differ_in_one_value(a: Passage, b: Passage, rivals: list[tuple[Fact, Fact]]) -> bool:
    """Whether they give one subject two values. If each has a word of its own, they are two."""
    if len(rivals) != 1 or a.polarity != b.polarity or a.is_conditional or b.is_conditional:
        return False
    ours, theirs = rivals[0]
    has_one_unit = ours.key.partition(" ")[2] == theirs.key.partition(" ")[2]
    if not (ours.kind in LOCATORS or (ours.kind in QUANTITIES and has_one_unit)):
        return False
    values = terms_in(f"{ours.text} {theirs.text}") | LIGHT
    less, more = sorted((a.terms - values, b.terms - values), key=len)
    extra = more - less
    # A word that opens one and is missing in the other is a subject: "Grafana on staging".
    openings = {*a.sequence[:1], *b.sequence[:1]}
    return (
        less <= more
        and weight(less) >= 2 * ONE_WORD
        and weight(extra) <= weight(less) / 2
        and extra.isdisjoint(SCOPES | openings)
    )


@lru_cache(maxsize=4096)
def wording(text: str) -> Wording:
    """List the words and signs as spelled, without spacing, punctuation or plain words' case."""
    found = []
    tokens = tokenize(text)[0]
    values = case_sensitive(tokens)
    for at, token in enumerate(tokens):
        if token.text not in _PUNCTUATION:
            is_plain = token.kind == "mark" or not any(map(str.isupper, token.text[1:]))
            found.append(fold(token.text) if is_plain and token.text not in values else token.text)
        elif 0 < at < len(tokens) - 1 and tokens[at - 1].key == "not":
            found.append(",")  # No, deploy it.
    return tuple(found)


def _copied_clauses(entry: Statement, twin: Statement, gone: Collection[int]) -> dict[int, int]:
    """Map each clause of `entry` that can go to its copy in `twin`, if that is not `gone`."""
    ours, theirs = _wordings(entry), _wordings(twin)
    copies = {
        here: there
        for here, words in enumerate(ours)
        for there in reversed(range(len(theirs)))
        if words and words == theirs[there] and there not in gone
    }
    start = copies.get(0, 0)
    if ours and theirs[start : start + len(ours)] == ours:
        run = range(start, start + len(ours))
        # A rule can be narrowed by any sentence before it. A fact only gains a subject.
        is_free = _opens(twin, start) or (
            _is_unscoped(twin, start)
            and not entry.is_instruction
            and weight(entry.terms) >= _WITH_OWN_SUBJECT
        )
        if is_free and is_complete(twin, run[-1]) and set(run).isdisjoint(gone):
            return dict(enumerate(run))
    return {
        here: there
        for here, there in copies.items()
        if _can_leave(entry, here)
        and is_complete(twin, there)
        and (ours[:here] == theirs[:there] or _needs_no_context(entry, here, twin, there))
    }


def _wordings(statement: Statement) -> list[Wording]:
    """Give the wording of each clause. The label counts as a part of the first."""
    texts = [clause.text for clause in statement.clauses]
    return [wording(text if n else statement.label.text + text) for n, text in enumerate(texts)]


def _needs_no_context(entry: Statement, here: int, twin: Statement, there: int) -> bool:
    clause = entry.clauses[here]
    is_general = _opens(twin, there) or (
        _is_unscoped(twin, there) and weight(clause.terms) >= _SELF_CONTAINED
    )
    is_free = _opens(entry, here) or _is_unscoped(entry, here)
    return is_general and is_free and weight(clause.terms) >= _WITH_OWN_SUBJECT


def _opens(statement: Statement, number: int) -> bool:
    """Whether the clause opens the entry, or a paragraph that stands under no heading."""
    if not number:
        return True
    earlier = statement.clauses[:number]
    has_heading = statement.label.text.endswith("\n") or any(map(_is_heading, earlier))
    return earlier[-1].ending.count("\n") > 1 and not has_heading


def _is_unscoped(statement: Statement, number: int) -> bool:
    """Whether nothing before the clause says where or when it holds."""
    earlier = statement.clauses[:number]
    return not (statement.label.text or _continues(statement.clauses[number])) and not any(
        _is_heading(clause) or ":" in clause.ending or _sets_scope(clause) for clause in earlier
    )


def _sets_scope(clause: Passage) -> bool:
    has_label = any(token.text == ":" for token in clause.tokens)
    return has_label or clause.is_conditional or not SCOPES.isdisjoint(clause.terms)


def _is_heading(clause: Clause) -> bool:
    return clause.text.startswith(("#", "[")) or clause.text.rstrip().endswith((":", "：", "**"))


def is_complete(statement: Statement, number: int) -> bool:
    """Whether the next clause neither limits this one nor needs it."""
    return not any(map(_continues, statement.clauses[number + 1 : number + 2]))


def _continues(clause: Clause) -> bool:
    """Whether it refers back, opens with a conjunction, or is a fragment: "Not on Fridays"."""
    opening = [token for token in clause.tokens[:3] if token.key != "not"][:1]
    return clause.leans_back or any(t.key in _CONTINUES or t.kind == "link" for t in opening)


def _can_leave(entry: Statement, number: int) -> bool:
    """Whether the entry makes sense without the clause. The first one sets its topic."""
    clause = entry.clauses[number]
    is_step = clause.text.lstrip()[:1] in "-*•" or clause.text[:1].isdigit()
    opens_more = _opens(entry, number) and number + 1 < len(entry.clauses)
    is_linked = _continues(clause) or not is_complete(entry, number)
    return bool(number) and not (is_step or is_linked or opens_more)
