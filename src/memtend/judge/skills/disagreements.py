"""Find the places where two skills say nearly the same thing, with another value or sense."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from memtend.judge.relation import Judge
from memtend.judge.skills.contents import Contents
from memtend.judge.skills.passages import Passage, literals_in, sentences_in, squeezed
from memtend.text.facts import shape_of

_ALIKE = 0.5


class Disagreement(NamedTuple):
    skills: tuple[str, str]
    quotes: tuple[str, str]
    question: str = ""


def disagreements(members: Mapping[str, Sequence[Passage]], judge: Judge) -> list[Disagreement]:
    """Compare each sentence and line of code that only one member has with the other's closest."""
    contents = {name: Contents(passages) for name, passages in members.items()}
    alike = [
        Disagreement((one, other), quotes)
        for one, other in combinations(members, 2)
        for quotes in _near_misses(contents[one], contents[other])
    ]
    comparisons = judge.compare_all([pair.quotes for pair in alike])
    return [
        pair
        for pair, comparison in zip(alike, comparisons, strict=True)
        if comparison.relation == "conflict" or _differ_in_a_value(*pair.quotes)
    ]


def _near_misses(one: Contents, other: Contents) -> Iterator[tuple[str, str]]:
    for passage in (passage for passage in other.passages if passage.kind != "heading"):
        is_code = passage.kind == "code"
        for text in passage.text.split("\n") if is_code else sentences_in(passage.text):
            closest, share = ([], 0) if one.places_of(text) else one.closest(text, most=1)
            if closest and share >= _ALIKE and not other.places_of(closest[0]):
                yield closest[0].strip(), text.strip()


def _differ_in_a_value(one: str, other: str) -> bool:
    """Tell whether they, or a command in each, have the same words but for numbers and paths."""
    ours, theirs = (
        {_form(text): text for text in (squeezed(s), *literals_in(s))} for s in (one, other)
    )
    return any(form.strip("\0 ") and theirs.get(form, text) != text for form, text in ours.items())


def _form(text: str) -> str:
    def is_value(word: str) -> bool:
        return any(map(str.isdigit, word)) or shape_of(word.strip("`\"'.,")) is not None

    return " ".join("\0" if is_value(word) else word for word in text.split())
