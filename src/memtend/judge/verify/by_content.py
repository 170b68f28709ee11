"""Find the names, list items and phrases that a rewrite lost or gained."""

from collections.abc import Iterator

from memtend.judge.verify.alignment import CONTENT, Alignment, are_opposites
from memtend.judge.verify.check import Kind
from memtend.judge.verify.suspicion import Strength, Suspicion
from memtend.judge.verify.words import Text, Word
from memtend.search.terms import is_unspaced

_MOST_COMPARED = 40
_WHY: dict[Kind, str] = {
    "dropped": "{} is gone. Keep it, or declare that you drop it.",
    "invented": "{} is not in the original. Leave it out.",
}


def compare_content(both: Alignment) -> Iterator[Suspicion]:
    yield from _lacking(both, both.old, both.new, "dropped")
    yield from _lacking(both, both.new, both.old, "invented")


def _lacking(both: Alignment, text: Text, other: Text, kind: Kind) -> Iterator[Suspicion]:
    """What `text` says and `other` lacks."""
    unpaired = _prose(both.missing(other.words))
    for phrase in text.phrases.values():
        if not (missing := _prose(both.missing(phrase))):
            continue
        clauses = both.clauses_around(missing[0])
        instead = [word for word in unpaired if word.clause in clauses or not clauses]
        content = [word for word in phrase if word.kind in CONTENT]
        opposed = [word for word in missing if _has_opposite(word, instead)]
        named = [word for word in missing if _is_named(word)]
        if opposed and kind == "dropped" and not named:
            why = "The rewrite says the opposite of {}. Keep that word."
            yield Suspicion("opposite", Strength.STRONG, text, opposed, why)
        elif len(missing) == len(content) and _size(missing) >= 1:
            may_be_reworded = _size(instead[:4]) >= min(2, _size(missing) / 2)
            strength = Strength.WEAK if may_be_reworded else Strength.STRONG
            yield Suspicion(kind, strength, text, text.phrase_of(missing[0]), _WHY[kind])
        elif named:
            is_abbreviated = any(
                word.text.isupper() for word in (*named, *instead[:_MOST_COMPARED])
            )
            strength = Strength.WEAK if is_abbreviated else Strength.STRONG
            yield Suspicion(kind, strength, text, named, _WHY[kind])
        elif kind == "dropped" and _is_one_for_one(both, phrase, missing, instead):
            why = f"{{}} became “{instead[0].text}”. Keep that word, if the two differ."
            yield Suspicion("changed", Strength.WEAK, text, missing, why)
        elif _size(missing) >= 2 and _size(missing) > _size(content) / 2:
            yield Suspicion(kind, Strength.WEAK, text, missing, _WHY[kind])


def _is_one_for_one(both: Alignment, phrase: list[Word], gone: list[Word], new: list[Word]) -> bool:
    """Whether one word was put in another's place, in a phrase that is otherwise the same."""
    if len(gone) != 1 or len(new) != 1 or _size(gone) < 1:
        return False
    ours = [word.key for word in phrase if word is not gone[0] and word.kind != "link"]
    theirs = both.new.phrases[new[0].phrase]
    return ours == [word.key for word in theirs if word is not new[0] and word.kind != "link"]


def _has_opposite(word: Word, others: list[Word]) -> bool:
    return any(are_opposites(word, other) for other in others[:_MOST_COMPARED])


def _prose(words: list[Word]) -> list[Word]:
    return [word for word in words if word.kind in ("word", "name", "day")]


def _is_named(word: Word) -> bool:
    return word.kind == "day" or (word.kind == "name" and len(word.text) > 1)


def _size(words: list[Word]) -> float:
    """About one for each word. A Chinese or Japanese word has two characters."""
    return sum(0.5 if len(word.text) == 1 and is_unspaced(word.text) else 1 for word in words)
