"""Judge with local models. They settle what the rules cannot, and the rules keep a veto."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memtend.core.errors import MemtendError
from memtend.judge import vetoes
from memtend.judge.by_rules import PROVEN, Contrast, without_common_sentences
from memtend.judge.finding import Comparison
from memtend.judge.passage import Passage, Statement
from memtend.judge.reading import read
from memtend.judge.relation import RULES, Judge
from memtend.models.local.installed import require_extra
from memtend.models.local.model import LocalModel

if TYPE_CHECKING:
    from memtend.models.local.network import Rows

# Cosines, and chances from the entailment model. docs/judge.md says how they were chosen.
_RELATED = 0.3
_ONE_TOPIC = 0.55
_SIMILAR = 0.7
_SYNONYMS = 0.8
_SYNONYMS_ENTAIL = 0.65
_PHRASES_ENTAIL = 0.85
_SENTENCES_ENTAIL = 0.8
_AKIN = 0.4
_ALIKE = 0.93
_ENTAILS = 0.5
_ENTAILS_WHEN_ALIKE = 0.15
_ENTAILS_WHEN_UNLIKE = 0.95
_COVERS = 0.7
_CONTRADICTS = 0.6
_DOUBTS = 0.05

_Pair = tuple[str, str]
_Answer = TypeVar("_Answer")


class ModelJudge(Judge):
    """A judge with local models. If one fails, it says why in `warning` and goes on by rules."""

    def __init__(self, models: Path) -> None:
        super().__init__()
        require_extra()
        self._embedder = LocalModel(models, "embedder")
        self._entailment = LocalModel(models, "entailment")
        self.name = f"{RULES} + {self._embedder.name} + {self._entailment.name}"

    def compare_all(self, pairs: Sequence[_Pair]) -> list[Comparison]:
        ruled = super().compare_all(pairs)
        return self._unless_failing(lambda: self._revise(pairs, ruled)) or ruled

    def covers(self, pairs: Sequence[_Pair]) -> list[bool]:
        return self._unless_failing(lambda: self._covers(pairs)) or super().covers(pairs)

    def entailment(self, pairs: Sequence[_Pair]) -> "Rows | None":
        return self._unless_failing(lambda: self._entailment.infer(pairs))

    def vectors(self, texts: Sequence[str]) -> "Rows | None":
        return self._unless_failing(lambda: self._embedder.embed(texts))

    def _unless_failing(self, ask: Callable[[], _Answer]) -> _Answer | None:
        """Ask the models, or give None from their first failure on."""
        try:
            return None if self.warning else ask()
        except MemtendError as error:
            self.name, self.warning = RULES, fallback_warning(error)
            return None

    def _covers(self, pairs: Sequence[_Pair]) -> list[bool]:
        entails = self._entailment.infer(pairs)[:, 0].tolist()
        likely = [pair for pair, chance in zip(pairs, entails, strict=True) if chance >= _COVERS]
        contrasts = [_closest_part(*pair) for pair in likely]
        covered = set(compress(likely, self._name_one_thing(contrasts, [0] * len(likely))))
        return [pair in covered and _keeps_values(*pair) for pair in pairs]

    def _revise(self, pairs: Sequence[_Pair], ruled: list[Comparison]) -> list[Comparison]:
        doubts = {
            number: rest
            for number, pair in enumerate(pairs)
            if ruled[number].confidence < PROVEN and all(rest := without_common_sentences(*pair))
        }
        questions = {
            number: _Question(doubts[number], ruled[number], cosine)
            for number, cosine in zip(doubts, self._cosines(doubts.values()), strict=True)
            if cosine >= _RELATED
        }
        # Entailment is the slow part, and one direction often settles a pair.
        for is_reversed in (False, True):
            asked = [number for number, question in questions.items() if question.is_open()]
            turned = [doubts[n][::-1] if is_reversed else doubts[n] for n in asked]
            answers = self._entailment.infer(turned).tolist()
            for number, (entails, contradicts) in zip(asked, answers, strict=True):
                questions[number].entails.append(entails)
                questions[number].contradicts.append(contradicts)
        merged = [
            question for question in questions.values() if question.answer().relation == "same"
        ]
        are_one = self._name_one_thing(
            [q.contrast for q in merged], [min(q.entails, default=0) for q in merged]
        )
        for question, is_one in zip(merged, are_one, strict=True):
            question.may_be_same = is_one
        return [questions[n].answer() if n in questions else old for n, old in enumerate(ruled)]

    def _name_one_thing(self, contrasts: Sequence[Contrast], mutual: Sequence[float]) -> list[bool]:
        """Whether the words that each pair exchanges, if any, are synonyms on their own.

        In a sentence, both models go by all that is shared, and take a broker for a bridge.
        `mutual` is the chance that the two whole statements imply each other.
        """
        words = {n: pair for n, c in enumerate(contrasts) if (pair := vetoes.substitution(c))}
        both_ways = [turn for pair in words.values() for turn in (pair, pair[::-1])]
        chances = self._entailment.infer(both_ways)[:, 0].reshape(-1, 2).min(axis=1).tolist()
        verdicts = [True] * len(contrasts)
        for n, cosine, entails in zip(words, self._cosines(words.values()), chances, strict=True):
            if vetoes.names_a_holder(contrasts[n]):
                verdicts[n] = cosine >= _SYNONYMS and entails >= _SYNONYMS_ENTAIL
            else:
                least = _AKIN if mutual[n] >= _SENTENCES_ENTAIL else _SIMILAR
                verdicts[n] = cosine >= least or entails >= _PHRASES_ENTAIL
        return verdicts

    def _cosines(self, pairs: Iterable[_Pair]) -> list[float]:
        vectors = self._embedder.embed([text for pair in pairs for text in pair])
        cosines: list[float] = (vectors[::2] * vectors[1::2]).sum(axis=1).tolist()
        return cosines


class _Question:
    """What the rules leave open about a pair, and the model's chances in each direction so far."""

    def __init__(self, pair: _Pair, ruled: Comparison, cosine: float) -> None:
        contrast = Contrast(*map(read, pair))
        is_translation = contrast.a.language != contrast.b.language
        is_close = cosine >= _ONE_TOPIC or (is_translation and bool(contrast.rivals()))
        self._ruled, self._cosine = ruled, cosine
        self.may_be_same = (
            ruled.relation == "distinct" and cosine >= _ONE_TOPIC and vetoes.may_be_same(contrast)
        )
        self._may_conflict = is_close and vetoes.may_conflict(contrast)
        self.contrast = contrast
        self.entails: list[float] = []
        self.contradicts: list[float] = []

    def is_open(self) -> bool:
        if self._ruled.relation == "conflict":
            return max(self.contradicts, default=0) < _DOUBTS
        if self.may_be_same and min(self.entails, default=1) >= _ENTAILS_WHEN_ALIKE:
            return True
        unasked = 2 - len(self.contradicts)  # each of these directions may yet contradict for sure
        return self._may_conflict and (sum(self.contradicts) + unasked) / 2 >= _CONTRADICTS

    def answer(self) -> Comparison:
        lost = self._ruled.lost
        if not any(self.entails + self.contradicts):
            return self._ruled
        entails, contradicts = min(self.entails), sum(self.contradicts) / 2
        is_doubted = max(self.contradicts) >= _DOUBTS
        if self._ruled.relation == "conflict":
            return self._ruled if is_doubted else Comparison("distinct", 0.5, lost)
        # The less alike the two texts, the surer the entailment must be.
        least = _ENTAILS if self._cosine >= _SIMILAR else _ENTAILS_WHEN_UNLIKE
        if self._cosine >= _ALIKE and not is_doubted:
            least = _ENTAILS_WHEN_ALIKE
        if self.may_be_same and entails >= least and max(self.entails) >= _ENTAILS:
            return Comparison("same", round(0.65 + 0.3 * entails, 2), ())
        if self._may_conflict and contradicts >= _CONTRADICTS:
            return Comparison("conflict", round(0.35 + 0.5 * contradicts, 2), lost)
        return Comparison("distinct", round(0.9 - 0.4 * max(entails, contradicts), 2), lost)


def _closest_part(text: str, claim: str) -> Contrast:
    """Contrast the claim with the clause or phrase of `text` that differs least from it."""
    clauses = Statement(text).clauses
    parts = [text, *(part.text for clause in clauses for part in (clause, *clause.phrases))]
    contrasts = (Contrast(read(part), read(claim)) for part in parts)
    return min(contrasts, key=lambda contrast: (len(contrast.theirs), len(contrast.ours)))


def _keeps_values(text: str, claim: str) -> bool:
    """Whether the text has the claim's values. Names are left to the models, which translate."""
    source = Passage(text)
    return all(source.holds(fact) for fact in Passage(claim).facts if fact.kind != "name")


def fallback_warning(error: MemtendError) -> str:
    return " ".join([error.message, "Judging by rules alone.", *error.suggestions])
