"""Find the places where two skills say nearly the same thing, with another value or sense."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from memtend.judge.relation import Judge
from memtend.judge.skills.contents import Contents
from memtend.judge.skills.passages import Passage, literals_in, sentences_in, squeezed
from memtend.text.facts import shape_of

_ALIKE = 0.6
_WORDS_OF_A_COMMAND = 2


class Disagreement(NamedTuple):
    skills: tuple[str, str]
    quotes: tuple[str, str]
    question: str = ""


def disagreements(members: Mapping[str, Sequence[Passage]], judge: Judge) -> list[Disagreement]:
    """Compare each sentence and command that only one member has with the other's closest."""
    contents = {name: Contents(passages) for name, passages in members.items()}
    found = []
    for skills in combinations(members, 2):
        one, other = (contents[name] for name in skills)
        alike = list(_near_misses(one, other))
        for quotes, comparison in zip(alike, judge.compare_all(alike), strict=True):
            if comparison.relation == "conflict" or _form(quotes[0]) == _form(quotes[1]):
                found.append(Disagreement(skills, quotes))
        ours, theirs = _own_commands(one, other), _own_commands(other, one)
        found += (
            Disagreement(skills, (ours[form], theirs[form])) for form in ours if form in theirs
        )
    return found


def _near_misses(one: Contents, other: Contents) -> Iterator[tuple[str, str]]:
    prose = (p for p in other.passages if p.kind in ("step", "item", "paragraph", "row"))
    for sentence in (sentence for passage in prose for sentence in sentences_in(passage.text)):
        if not one.places_of(sentence):
            closest, share = one.closest(sentence, most=1)
            if closest and share >= _ALIKE and not other.places_of(closest[0]):
                yield closest[0], sentence


def _own_commands(one: Contents, other: Contents) -> dict[str, str]:
    """Give by their forms the commands that one has and the other lacks."""
    commands = (
        squeezed(command)
        for passage in one.passages
        for command in (
            passage.text.split("\n") if passage.kind == "code" else literals_in(passage.text)
        )
    )
    return {
        form: command
        for command in commands
        if sum(map(_is_word, (form := _form(command)).split())) >= _WORDS_OF_A_COMMAND
        if not other.has_literal(command)
    }


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text))


def _form(text: str) -> str:
    """Give a text without its numbers and paths."""

    def is_value(word: str) -> bool:
        return any(map(str.isdigit, word)) or shape_of(word.strip("`\"'.,")) is not None

    return " ".join("\0" if is_value(word) else word for word in text.split())
