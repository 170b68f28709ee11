"""Does an entry, or a clause of it, repeat another entry?"""

from collections.abc import Collection, Set
from dataclasses import dataclass

from memtend.core import limits
from memtend.judge.clauses import Statement
from memtend.judge.compare import (
    are_near_twins,
    are_opposites,
    in_different_scopes,
    resemblance,
    rival_facts,
)
from memtend.judge.facts import LOCATORS, Fact
from memtend.judge.finding import Finding, excerpt
from memtend.judge.meaning import coverage, terms_in, weight
from memtend.judge.passage import Passage
from memtend.judge.restatement import restated_in
from memtend.judge.supersession import is_news

# Each pair is a share of the terms, and about how many words that share must amount to.
_ENTRY_LIKENESS = ((0.4, 2.8), (0.6, 1.8))
# People restate a wish far more often, and more freely, than a fact.
_WISH_LIKENESS = ((0.33, 1.8),)
_CLAUSE_LIKENESS = ((0.5, 2.8),)
_CLAUSE_WEIGHT = 3


@dataclass(frozen=True)
class Repeat:
    finding: Finding
    witnesses: frozenset[int] = frozenset()
    """The clauses of the twin that must stay for the cut to be safe."""


def find_repeat(
    entry: Statement, twin: Statement, name: str, gone: Collection[int]
) -> Repeat | None:
    """`gone` are the twin's clauses that are being cut themselves, and so prove nothing."""
    if entry.text.split() == twin.text.split():
        if gone:
            return Repeat(Finding("duplicate", f"It repeats {name} exactly."))
        finding = Finding("duplicate", f"It repeats {name} exactly.", entry.everything, twin.text)
        return Repeat(finding, twin.everything)
    if len(entry.clauses) * len(twin.clauses) > limits.CLAUSE_PAIRS:
        return None
    proven = {
        number: used
        for number, clause in enumerate(entry.clauses)
        if (used := restated_in(twin, clause, entry.label, gone))
    }
    if len(proven) < len(entry.clauses):
        proven = {number: used for number, used in proven.items() if _stands_alone(entry, number)}
    if proven:
        witnesses = frozenset().union(*proven.values())
        subject = "all of it" if len(proven) == len(entry.clauses) else excerpt(entry.quote(proven))
        evidence = twin.without(twin.everything - witnesses)
        finding = Finding(
            "duplicate", f"{name} already says {subject}.", frozenset(proven), evidence
        )
        return Repeat(finding, witnesses)
    is_wish = len(entry.clauses) == 1 and (entry.is_instruction or twin.is_instruction)
    if _resembles(entry, twin, _WISH_LIKENESS if is_wish else _ENTRY_LIKENESS) and weight(
        entry.terms
    ) <= weight(twin.terms):
        if is_news(twin) and not is_news(entry):
            return Repeat(Finding("outdated", f"{name} seems to have replaced it. Can it go?"))
        return Repeat(Finding("duplicate", f"It seems to repeat {name} in other words. Can it go?"))
    for clause in entry.clauses:
        is_wordy = weight(clause.prose_terms & twin.prose_terms) >= _CLAUSE_LIKENESS[0][1]
        if is_wordy and _resembles(clause, twin, _CLAUSE_LIKENESS):
            return Repeat(Finding("duplicate", f"{excerpt(clause.text)} seems to repeat {name}."))
    return None


def find_conflict(entry: Statement, later: Statement, name: str) -> Finding | None:
    """Two entries in the same words that cannot both hold. Neither says which is newer."""
    if are_opposites(entry, later):
        return Finding("conflict", f"{name} seems to say the opposite. Which holds?")
    rivals = rival_facts(entry, later)
    values = {term for pair in rivals for fact in pair for term in terms_in(fact.text)}
    topic = entry.terms - values
    if not rivals or not topic:
        return None
    if len(rivals) > 1 or topic != later.terms - values:
        return _reworded_conflict(entry, later, name, topic, rivals)
    ours, theirs = rivals[0]
    # Two paths, hosts or names in one sentence frame are often both true.
    may_coexist = ours.kind in LOCATORS | {"hash", "id", "name", "code"}
    reason = f"It says {ours.text} where {name} says {theirs.text}. Do both hold?"
    return Finding("conflict" if may_coexist else "outdated", reason)


def _reworded_conflict(
    entry: Statement, later: Statement, name: str, topic: Set[str], rivals: list[tuple[Fact, Fact]]
) -> Finding | None:
    """Parallel wording suggests two things. Other words for one subject suggest a new value."""
    is_one_subject = coverage(topic, later.terms) >= 0.6 and weight(topic & later.terms) >= 1.8
    is_parallel = coverage(later.terms, entry.terms) >= 0.6 or in_different_scopes(entry, later)
    if not is_one_subject or is_parallel or any(ours.kind in ("name", "id") for ours, _ in rivals):
        return None
    ours, theirs = rivals[0]
    return Finding("outdated", f"It says {ours.text} where {name} says {theirs.text}. Which holds?")


def _stands_alone(entry: Statement, number: int) -> bool:
    """Whether a clause means the same outside its entry, and the entry makes sense without it."""
    clause, following = entry.clauses[number], entry.clauses[number + 1 : number + 2]
    is_step = clause.text.lstrip()[:1] in "-*•" or clause.text[:1].isdigit()
    is_linked = clause.leans_back or any(other.leans_back for other in following)
    sets_topic = number == 0 and not entry.label.text
    return weight(clause.terms) >= _CLAUSE_WEIGHT and not (is_step or is_linked or sets_topic)


def _resembles(claim: Passage, twin: Statement, likeness: Collection[tuple[float, float]]) -> bool:
    if weight(claim.terms & twin.terms) < min(words for _, words in likeness):
        return False
    share, window = resemblance(claim, twin)
    shared = weight(claim.terms & window.terms)
    if not any(share >= least and shared >= words for least, words in likeness):
        return False
    return not are_near_twins(claim, window) and not are_opposites(claim, window)
