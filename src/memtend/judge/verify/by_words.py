"""Compare two texts with no model: their literals, their small words, their content and order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, pairwise
from typing import NamedTuple

from memtend.judge.verify.alignment import CONTENT, Alignment, Strength, Suspicion, are_opposites
from memtend.judge.verify.by_numbers import compare_numbers
from memtend.judge.verify.check import Kind
from memtend.judge.verify.words import Text, Word
from memtend.text.search.terms import is_unspaced

_JOINERS = "/\\:@ ._"

_OPPOSITES = {"atmost": "atleast", "atleast": "atmost", "before": "after", "after": "before"}
_BOUNDS = ("atmost", "atleast")
_FIRM = frozenset({"must", "always"})
_SOFT = frozenset({"should", "usually", "sometimes", "rarely", "maybe"})

_MOST_COMPARED = 40
_WHY: dict[Kind, str] = {
    "dropped": "{} is gone. Keep it, or declare that you drop it.",
    "invented": "{} is not in the original. Leave it out.",
}

_Anchor = tuple[Word, Word]
_DIRECTED = frozenset({"to", "from", "before", "after", "then", "than", "atleast"})
_SUBJECTS = ("name", "literal")
_SWAPPED = "The rewrite swaps the parts of {}. Keep each with its own subject."
_MOVED = "The rewrite puts {} with another subject. Keep it with its own."


def compare_words(both: Alignment) -> list[Suspicion]:
    """Find every difference that may change the meaning, and that the author did not declare."""
    found = chain(
        _compare_literals(both),
        compare_numbers(both),
        _compare_marks(both),
        _lacking(both, both.old, both.new, "dropped"),
        _lacking(both, both.new, both.old, "invented"),
        _compare_places(both),
    )
    return [suspicion for suspicion in found if not both.declared.issuperset(suspicion.words)]


def _compare_literals(both: Alignment) -> Iterator[Suspicion]:
    gone, new = (
        [word for word in both.missing(text.words) if word.kind == "literal"]
        for text in (both.old, both.new)
    )
    for word in new:
        if _is_made_from_the_original(word, both):
            why = "{} is not written so in the original. Copy it letter for letter."
            yield Suspicion("changed", Strength.STRONG, both.new, [word], why)
        else:
            why = "{} is not in the original. Copy paths, commands and addresses letter for letter."
            yield Suspicion("literal", Strength.CERTAIN, both.new, [word], why)
    commands = [word.key for word in gone if " " in word.key]
    for word in both.new.words:
        is_a_start = word.kind == "literal" and any(c.startswith(f"{word.key} ") for c in commands)
        if is_a_start and word not in new:
            why = "{} is only the start of the original's command. Copy all of it."
            yield Suspicion("literal", Strength.CERTAIN, both.new, [word], why)
    for word in gone:
        strength = Strength.STRONG if new else Strength.CERTAIN
        yield Suspicion("dropped", strength, both.old, [word], "{} is gone. Keep it as written.")


def _is_made_from_the_original(word: Word, both: Alignment) -> bool:
    """Whether it is the end of one of the original's paths, or joins two of its literals."""
    key, olds = word.key, both.old.words
    literals = [old.key for old in olds if old.kind == "literal"]
    if any(literal.endswith((f"/{key}", f"\\{key}")) for literal in literals):
        return True
    is_from_a_literal = any(key.casefold() in literal.casefold() for literal in literals)
    if key.casefold() in both.old.raw.casefold() and not is_from_a_literal:
        return True
    pieces = {old.key for old in olds} | {old.text for old in olds}
    cuts = (at for at, character in enumerate(key) if character in _JOINERS)
    if "{" in key or (key.endswith(".js") and key.removesuffix(".js") in pieces):
        return True
    return any({key[:at], key[at + 1 :]} <= pieces for at in cuts)


class _Need(NamedTuple):
    """What follows when one text has a mark and the other lacks it."""

    kind: Kind
    strength: Strength
    meaning: str
    stand_ins: frozenset[str] = frozenset()
    """Marks that can say the same in other words."""


def _need(kind: Kind, strength: Strength, meaning: str, stand_ins: str = "") -> _Need:
    return _Need(kind, strength, meaning, frozenset(stand_ins.split()))


_HEDGE = _need("force", Strength.STRONG, "hedge", "should usually sometimes rarely maybe can")
_IF_NEW = {
    "not": _need("opposite", Strength.WEAK, "negation", "except only"),
    "only": _need("force", Strength.WEAK, "restriction", "not except must atmost"),
    "minus": _need("changed", Strength.STRONG, "minus sign"),
    **dict.fromkeys(_SOFT, _HEDGE),
}
_IF_GONE = {
    **_IF_NEW,
    "only": _need("force", Strength.STRONG, "restriction", "not except must atmost"),
    "ask": _need("force", Strength.STRONG, "need to ask"),
    "except": _need("dropped", Strength.STRONG, "exception", "not if only"),
    "if": _need("dropped", Strength.WEAK, "condition", "when after except only until"),
    "when": _need("dropped", Strength.WEAK, "condition", "if after except only until"),
    "always": _need("force", Strength.WEAK, "firmness", "must every only not"),
    "atmost": _need("changed", Strength.WEAK, "upper bound", "before until only"),
    "atleast": _need("changed", Strength.WEAK, "lower bound", "after"),
    "before": _need("changed", Strength.WEAK, "order", "until atmost then"),
    "after": _need("changed", Strength.WEAK, "order", "then if when atleast"),
}


def _compare_marks(both: Alignment) -> Iterator[Suspicion]:
    olds, news = _marks(both.old), _marks(both.new)
    for mark, sense in olds.items():
        theirs = _senses_at(both, mark, news)
        added = theirs - {other for word, other in olds.items() if word.clause == mark.clause}
        phrase = both.old.phrase_of(mark)
        if sense in theirs:
            continue
        if _OPPOSITES.get(sense) in added:
            why = "The rewrite says the opposite of {}. Keep its direction."
            yield Suspicion("opposite", Strength.STRONG, both.old, phrase, why)
        elif sense in _FIRM and added & (_SOFT | {"can"}):
            why = "The rewrite softens {}. Keep it as firm."
            yield Suspicion("force", Strength.STRONG, both.old, phrase, why)
        elif sense in _SOFT | {"can"} and added & _FIRM:
            why = "The rewrite hardens {} into a duty. Keep it as mild."
            yield Suspicion("force", Strength.STRONG, both.old, phrase, why)
        elif (need := _IF_GONE.get(sense)) and not theirs & need.stand_ins:
            why = f"The {need.meaning} in {{}} is gone. Keep “{mark.text}”."
            yield Suspicion(need.kind, need.strength, both.old, phrase, why)
    for mark, sense in news.items():
        need = _IF_NEW.get(sense)
        if need and not _senses_at(both, mark, olds) & {sense, *need.stand_ins}:
            why = f"The original has no such {need.meaning} as {{}}. Leave “{mark.text}” out."
            yield Suspicion(need.kind, need.strength, both.new, both.new.phrase_of(mark), why)


def _senses_at(both: Alignment, mark: Word, others: dict[Word, str]) -> set[str]:
    """Give the senses of the other text's marks in and beside the phrases that match this one."""
    places = {
        (clause, phrase + step) for clause, phrase in both.around(mark) for step in (-1, 0, 1)
    }
    return {sense for word, sense in others.items() if (word.clause, word.phrase) in places}


def _marks(text: Text) -> dict[Word, str]:
    """Map each mark to its sense. "Not over" is one mark, and means "at most"."""
    marks: dict[Word, str] = {}
    for phrase in text.phrases.values():
        recent: list[Word] = []
        for word in (word for word in phrase if word.kind != "link"):
            if word.kind == "mark":
                marks[word] = word.key
            negation = next((other for other in recent[-2:] if marks.get(other) == "not"), None)
            if negation and word.key in _BOUNDS:
                marks[word] = _OPPOSITES[word.key]
                del marks[negation]
            recent.append(word)
    return marks


def _lacking(both: Alignment, text: Text, other: Text, kind: Kind) -> Iterator[Suspicion]:
    """Find what `text` says and `other` lacks."""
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
    """Count words. A Chinese or Japanese word has about two characters."""
    return sum(0.5 if len(word.text) == 1 and is_unspaced(word.text) else 1 for word in words)


def _compare_places(both: Alignment) -> Iterator[Suspicion]:
    anchors = both.anchors()
    in_new_order = sorted(anchors, key=lambda anchor: anchor[1].start)
    yield from _traded_between_phrases(both, anchors)
    yield from _traded_roles(both, anchors, in_new_order)
    yield from _moved_facts(both, anchors, in_new_order)


def _traded_between_phrases(both: Alignment, anchors: list[_Anchor]) -> Iterator[Suspicion]:
    """Find two phrases that have each given words to the other: A is 1, B is 2 → A 2, B 1."""
    landings: defaultdict[int, defaultdict[int, list[Word]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for old, new in anchors:
        landings[old.phrase][new.phrase].append(old)
    split = [landed for landed in landings.values() if len(landed) > 1]
    for one, other in combinations(split, 2):
        if len(shared := one.keys() & other.keys()) > 1:
            words = [word for phrase in shared for word in one[phrase] + other[phrase]]
            yield Suspicion("swapped", Strength.STRONG, both.old, words, _SWAPPED)


def _traded_roles(
    both: Alignment, anchors: list[_Anchor], in_new_order: list[_Anchor]
) -> Iterator[Suspicion]:
    """Find two words that each stand where the other stood: Ann pays Bo → Bo pays Ann."""
    new_place = {old: at for at, (old, _) in enumerate(in_new_order)}
    for here, (old, new) in enumerate(anchors):
        there = new_place[old]
        other, other_new = anchors[there]
        if there <= here or new_place[other] != here or old.clause != other.clause:
            continue
        between = both.old.between(old, other)
        if between and between == both.new.between(other_new, new):
            is_plain = "word" not in (old.kind, other.kind) or not _DIRECTED.isdisjoint(between)
            strength = Strength.STRONG if is_plain else Strength.WEAK
            if not {"and", "or"} >= set(between):
                yield Suspicion("swapped", strength, both.old, [old, other], _SWAPPED)


def _moved_facts(
    both: Alignment, anchors: list[_Anchor], in_new_order: list[_Anchor]
) -> Iterator[Suspicion]:
    """Find a phrase that has left its neighbours, and now follows words from another clause."""
    last_before: dict[int, Word] = {}
    for (before, _), (old, _) in pairwise(anchors):
        if before.phrase != old.phrase:
            last_before[old.phrase] = before
    openers: dict[int, Word] = {}
    for old, new in anchors:
        openers.setdefault(old.clause, new)
    old_subjects, new_subjects = _subjects(anchors), _subjects(in_new_order)
    for (host, host_new), (old, new) in pairwise(in_new_order):
        was_after = last_before.get(old.phrase)
        if was_after is None or host.phrase in (was_after.phrase, old.phrase):
            continue
        joins_a_stranger = host_new.clause == new.clause and host.clause != old.clause
        if joins_a_stranger and host_new.phrase != new.phrase:
            has_left_its_clause = openers[old.clause].clause != new.clause
            subjects = old_subjects[old], new_subjects[old]
            has_another_subject = all(subjects) and subjects[0] is not subjects[1]
            is_sure = has_left_its_clause or (has_another_subject and old.kind not in _SUBJECTS)
            strength = Strength.STRONG if is_sure else Strength.WEAK
            yield Suspicion("misattached", strength, both.old, both.old.phrase_of(old), _MOVED)


def _subjects(anchors: list[_Anchor]) -> dict[Word, Word | None]:
    """Map each old word to the last name or literal that comes before it in this order."""
    subjects: dict[Word, Word | None] = {}
    latest = None
    for old, _ in anchors:
        subjects[old] = latest
        if old.kind in _SUBJECTS:
            latest = old
    return subjects
