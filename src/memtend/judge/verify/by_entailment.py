"""Ask the local entailment model whether each clause of either text follows from the other."""

from collections.abc import Iterator
from typing import NamedTuple

from memtend.judge.relation import Judge
from memtend.judge.verify.alignment import Alignment, Strength, Suspicion
from memtend.judge.verify.check import Kind
from memtend.judge.verify.words import Text, Word

# The least chance of entailment that lets a clause pass. docs/verify.md says how they were chosen.
_SUSPECTED = 0.75
_REWORDED = 0.3
_ONLY_SHORTENED = 0.02
_CONTRADICTS = 0.5
_PREMISE_CHARS = 360
_BREAKS = " \n;；|"
_WHY: dict[Kind, str] = {
    "dropped": "{} does not seem to follow from the rewrite. Say it more fully.",
    "invented": "{} does not seem to follow from the original. Stay closer to its words.",
    "opposite": "{} seems to contradict the other text. Stay closer to the original's words.",
}


class _Question(NamedTuple):
    text: Text
    clause: list[Word]
    premise: str
    hypothesis: str


def check_entailment(
    both: Alignment, suspicions: list[Suspicion], judge: Judge
) -> list[Suspicion] | None:
    """Give the suspicions that stand, and the model's own. None if it cannot read the texts."""
    questions = list(_questions(both))
    pairs = [(question.premise, question.hypothesis) for question in questions]
    scores = judge.entailment(pairs) if pairs else None
    if scores is None or not scores.any(axis=1).all():
        return None
    standing = [s for s in suspicions if s.strength > Strength.WEAK]
    for question, (entails, contradicts) in zip(questions, scores.tolist(), strict=True):
        text, clause = question.text, question.clause
        own = [s for s in suspicions if s.words[0] in clause]
        if entails < _SUSPECTED:
            standing += (s for s in own if s.strength == Strength.WEAK)
        missing = both.missing(clause)
        if not own and entails < (_REWORDED if missing else _ONLY_SHORTENED):
            kind: Kind = "dropped" if text is both.old else "invented"
            if contradicts >= _CONTRADICTS:
                kind = "opposite"
            # One lost word may be innocent, so it is shown with the words around it.
            words = text.phrase_of(missing[0]) if len(missing) == 1 else missing
            if kind == "opposite" or not words:
                words = clause
            standing.append(Suspicion(kind, Strength.WEAK, text, words, _WHY[kind]))
    return standing


def _questions(both: Alignment) -> Iterator[_Question]:
    # Respelled, as the model would take 10:30pm for a contradiction of 22:30.
    olds = {number: both.old_clause_respelled(number) for number in both.old.clauses}
    news = {number: both.new.clause_text(number) for number in both.new.clauses}
    for text, own, others in ((both.old, olds, news), (both.new, news, olds)):
        for number, clause in text.clauses.items():
            if not both.declared.issuperset(clause):
                premise = _premise(both, clause, others)
                yield _Question(text, clause, premise.strip(_BREAKS), own[number].strip(_BREAKS))


def _premise(both: Alignment, clause: list[Word], others: dict[int, str]) -> str:
    """Give the other text, or of a long one the clauses that share most with this one."""
    shared = dict.fromkeys(others, 0.0)
    for word in clause:
        for partner in both.partners[word]:
            shared[partner.clause] += 1 / len(both.partners[word])
    chosen: list[int] = []
    room = _PREMISE_CHARS
    for number in sorted(shared, key=lambda number: -shared[number]):
        room -= len(others[number])
        if room < 0 and chosen:
            break
        chosen.append(number)
    return "".join(others[number] for number in sorted(chosen))
