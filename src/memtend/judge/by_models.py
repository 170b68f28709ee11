"""The judge with local models. They settle what the rules cannot, and the rules keep a veto."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.judge import vetoes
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
_ALIKE = 0.93
_ENTAILS = 0.5
_ENTAILS_WHEN_ALIKE = 0.15
_CONTRADICTS = 0.6
_DOUBTS = 0.05

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n")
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
            if ruled[number].relation != "same" and all(rest := _without_common_sentences(*pair))
        }
        vectors = self._embedder.embed([text for pair in doubts.values() for text in pair])
        products = (vectors[::2] * vectors[1::2]).sum(axis=1).tolist()
        cosines = {
            n: cosine for n, cosine in zip(doubts, products, strict=True) if cosine >= _RELATED
        }
        both_ways = [pair for n in cosines for pair in (doubts[n], doubts[n][::-1])]
        chances = self._entailment.infer(both_ways).reshape(-1, 2, 2).transpose(0, 2, 1).tolist()
        results = list(ruled)
        for (number, cosine), (entails, contradicts) in zip(cosines.items(), chances, strict=True):
            contrast = Contrast(*map(read, pairs[number]))
            results[number] = _weigh(contrast, ruled[number], cosine, entails, contradicts)
        return results


def _without_common_sentences(a: str, b: str) -> _Pair:
    """In a long text, a model overlooks a small difference."""
    ours, theirs = _SENTENCE_END.split(a.strip()), _SENTENCE_END.split(b.strip())
    common = set(ours) & set(theirs)
    if not common:
        return a, b
    a, b = (" ".join(s for s in side if s not in common) for side in (ours, theirs))
    return a, b


def fallback_warning(error: MemtendError) -> str:
    return " ".join([error.message, "Judging by rules alone.", *error.suggestions])


def _weigh(
    contrast: Contrast,
    ruled: Comparison,
    cosine: float,
    entails: list[float],
    contradicts: list[float],
) -> Comparison:
    if ruled.relation == "conflict":
        is_proven = contrast.is_negated or contrast.rivals() or contrast.is_swap()
        stands = is_proven or max(contradicts) >= _DOUBTS or not any(entails + contradicts)
        return ruled if stands else Comparison("distinct", 0.5, ruled.lost)
    least = _ENTAILS_WHEN_ALIKE if cosine >= _ALIKE and max(contradicts) < _DOUBTS else _ENTAILS
    if min(entails) >= least and max(entails) >= _ENTAILS and vetoes.may_be_same(contrast):
        return Comparison("same", round(0.65 + 0.3 * min(entails), 2), ())
    is_close = cosine >= _ONE_TOPIC or (
        contrast.a.language != contrast.b.language and contrast.rivals()
    )
    if is_close and mean(contradicts) >= _CONTRADICTS and vetoes.may_conflict(contrast):
        return Comparison("conflict", round(0.35 + 0.5 * mean(contradicts), 2), ruled.lost)
    doubt = max(min(entails), mean(contradicts) / 2)
    return Comparison("distinct", round(0.95 - 0.4 * doubt, 2), ruled.lost)
