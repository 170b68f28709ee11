"""The judge with local models. They settle what the rules cannot, and the rules keep a veto."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.judge import vetoes
from memtend.judge.by_rules import PROVEN, without_common_sentences
from memtend.judge.contrast import Contrast
from memtend.judge.reading import read
from memtend.judge.relation import RULES, Comparison, Judge
from memtend.models.local.model import LocalModel
from memtend.models.local.shelf import require_extra

if TYPE_CHECKING:
    from memtend.models.local.network import Rows

# Cosines, and chances from the entailment model. docs/judge.md says how they were chosen.
_RELATED = 0.3
_ONE_TOPIC = 0.55
_SIMILAR = 0.7
_SYNONYMS = 0.5
_ALIKE = 0.93
_ENTAILS = 0.5
_ENTAILS_WHEN_ALIKE = 0.15
_ENTAILS_WHEN_UNLIKE = 0.95
_COVERS = 0.7
_CONTRADICTS = 0.6
_DOUBTS = 0.05

_Pair = tuple[str, str]


class ModelJudge(Judge):
    """If a model fails, it says why in `warning` and goes on by rules."""

    def __init__(self, shelf: Path) -> None:
        super().__init__()
        require_extra()
        self._embedder = LocalModel(shelf, "embedder")
        self._entailment = LocalModel(shelf, "entailment")
        self.name = f"{RULES} + {self._embedder.name} + {self._entailment.name}"

    def compare_all(self, pairs: Sequence[_Pair]) -> list[Comparison]:
        results = super().compare_all(pairs)
        try:
            if not self.warning:
                return self._revise(pairs, results)
        except MemtendError as error:
            self._give_up(error)
        return results

    def covers(self, pairs: Sequence[_Pair]) -> list[bool]:
        try:
            if not self.warning:
                entails = self._entailment.infer(pairs)[:, 0].tolist()
                return [chance >= _COVERS for chance in entails]
        except MemtendError as error:
            self._give_up(error)
        return super().covers(pairs)

    def entailment(self, pairs: Sequence[_Pair]) -> "Rows | None":
        try:
            return None if self.warning else self._entailment.infer(pairs)
        except MemtendError as error:
            self._give_up(error)
            return None

    def vectors(self, texts: Sequence[str]) -> "Rows | None":
        try:
            return None if self.warning else self._embedder.embed(texts)
        except MemtendError as error:
            self._give_up(error)
            return None

    def _give_up(self, error: MemtendError) -> None:
        self.name, self.warning = RULES, fallback_warning(error)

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
        # In a long sentence, both models can take "inspect" for "restart", so compare just those.
        words = {q: q.substitution for q in questions.values() if q.may_be_same and q.substitution}
        for question, cosine in zip(words, self._cosines(words.values()), strict=True):
            question.may_be_same = cosine >= _SYNONYMS
        # Entailment is the slow part, and one direction often settles a pair.
        for is_reversed in (False, True):
            asked = [number for number, question in questions.items() if question.is_open()]
            turned = [doubts[n][::-1] if is_reversed else doubts[n] for n in asked]
            answers = self._entailment.infer(turned).tolist()
            for number, (entails, contradicts) in zip(asked, answers, strict=True):
                questions[number].entails.append(entails)
                questions[number].contradicts.append(contradicts)
        return [questions[n].answer() if n in questions else old for n, old in enumerate(ruled)]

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
        own = [token.text for side in (contrast.ours, contrast.theirs) for token in side.values()]
        is_one_for_one = len(contrast.ours) == len(contrast.theirs) == 1
        is_long = contrast.shared >= vetoes.FOLLOWED_BY_MODELS
        self.substitution = (own[0], own[1]) if is_one_for_one and is_long else None
        self.entails: list[float] = []
        self.contradicts: list[float] = []

    def is_open(self) -> bool:
        if self._ruled.relation == "conflict":
            return max(self.contradicts, default=0) < _DOUBTS
        return (self.may_be_same and min(self.entails, default=1) >= _ENTAILS_WHEN_ALIKE) or (
            self._may_conflict and fmean([*self.contradicts, 1, 1][:2]) >= _CONTRADICTS
        )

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


def fallback_warning(error: MemtendError) -> str:
    return " ".join([error.message, "Judging by rules alone.", *error.suggestions])
