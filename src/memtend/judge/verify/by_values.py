"""Compare the literals and the numbers of two texts."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memtend.judge.verify.alignment import Alignment
from memtend.judge.verify.check import MOST_DOUBTS, Kind
from memtend.judge.verify.numbers import Number
from memtend.judge.verify.suspicion import Strength, Suspicion
from memtend.judge.verify.words import Word

# "One" is often an article, and "two" may only count what a list then names.
_SMALL = {1, 2}
# "Free", "a couple", "all day" and "entirely" can each become one of these.
_SAID_IN_OTHER_WORDS = {0, 1, 2, 24, 100}
_OTHER_UNIT = "The unit of {} has changed. Keep it."
_RESPELLED = "{} may read as another value in the rewrite. Copy it with its unit."
_NUMERAL = re.compile(
    "two|three|four|fi[fv]|six|seven|eigh|nin|ten|eleven|twe|thir|fort|hundred|dozen|decade|centur",
    re.IGNORECASE,
)
_JOINERS = "/\\:@ ._"


def compare_values(both: Alignment) -> Iterator[Suspicion]:
    yield from _literals(both)
    yield from _numbers(both)
    yield from _units(both)


def _literals(both: Alignment) -> Iterator[Suspicion]:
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
    commands = tuple(word.key for word in gone if " " in word.key)
    for word in both.new.words if commands else ():
        is_copied = word.kind == "literal" and word not in new
        if is_copied and any(command.startswith(f"{word.key} ") for command in commands):
            why = "{} is only the start of the original's command. Copy all of it."
            yield Suspicion("literal", Strength.CERTAIN, both.new, [word], why)
    for word in gone:
        strength = Strength.STRONG if new else Strength.CERTAIN
        yield Suspicion("dropped", strength, both.old, [word], "{} is gone. Keep it as written.")


def _is_made_from_the_original(word: Word, both: Alignment) -> bool:
    """Whether it is the end of one of the original's paths, or joins two of its literals."""
    key, olds = word.key, both.old.words
    is_cut_short = any(old.kind == "literal" and old.key.startswith(key) for old in olds)
    if key.casefold() in both.old.raw.casefold() and not is_cut_short:
        return True
    pieces = {old.key for old in olds} | {old.text for old in olds}
    cuts = (at for at, character in enumerate(key) if character in _JOINERS)
    return "{" in key or any({key[:at], key[at + 1 :]} <= pieces for at in cuts)


def _numbers(both: Alignment) -> Iterator[Suspicion]:
    gone, new = (
        [number for number in numbers if not number.is_implied and number.words[0] not in both.held]
        for numbers in (both.old_numbers, both.new_numbers)
    )
    rivals = {number: _rival(number, gone, both) for number in new[:MOST_DOUBTS]}
    for number, rival in rivals.items():
        why = "{} is not in the original. Leave it out."
        if rival:
            why = f"{{}} stands where the original has “{both.old.quote(rival.words)}”. Keep that."
        if _is_certainly_new(number, rival, both) and not _may_be_a_sum(number, new, gone):
            yield Suspicion("literal", Strength.CERTAIN, both.new, number.words, why)
        elif rival:
            yield Suspicion("changed", Strength.STRONG, both.new, number.words, why)
        elif not (number.is_spelled and number.values <= _SMALL):
            strength = Strength.WEAK if number.values <= _SMALL else Strength.STRONG
            yield Suspicion("invented", strength, both.new, number.words, why)
    for number in gone:
        is_replaced = number in rivals.values()
        if is_replaced or not (number.is_spelled and number.values <= _SMALL):
            is_sure = not (
                number.is_spelled or is_replaced or number.values <= _SAID_IN_OTHER_WORDS
            )
            strength = Strength.CERTAIN if is_sure else Strength.STRONG
            kind: Kind = "changed" if is_replaced else "dropped"
            yield Suspicion(kind, strength, both.old, number.words, "{} is gone. Keep the value.")


def _units(both: Alignment) -> Iterator[Suspicion]:
    """Find a number that stays while its unit changes, where the two cannot be converted."""
    following = dict(pairwise(both.old.words))
    for ours, theirs in both.respelled.items():
        is_time = ours.times or theirs.times or "oclock" in (ours.unit, theirs.unit)
        if ours.is_implied or theirs.is_implied or is_time:
            continue
        if not theirs.unit:
            is_respelled = not ours.unit and not ours.is_exactly(theirs)
            if not ours.is_spelled and (ours.measures or is_respelled):
                yield Suspicion("changed", Strength.WEAK, both.old, ours.words, _RESPELLED)
            continue
        after = following.get(ours.words[-1])
        if ours.unit not in ("", theirs.unit) and not ours.measures & theirs.measures:
            yield Suspicion("changed", Strength.STRONG, both.old, ours.words, _OTHER_UNIT)
        elif not ours.unit and theirs.measures and after and both.missing([after]):
            yield Suspicion("changed", Strength.WEAK, both.old, [*ours.words, after], _OTHER_UNIT)


def _rival(number: Number, gone: list[Number], both: Alignment) -> Number | None:
    """The number that stood where this one stands."""
    clauses = both.clauses_around(number.words[0])
    near = [other for other in gone if other.words[0].clause in clauses or not clauses]
    alike = [other for other in near if other.unit == number.unit]
    return next(iter(alike or near), None)


def _is_certainly_new(number: Number, rival: Number | None, both: Alignment) -> bool:
    """Whether the original cannot have said this number in a way that we fail to read."""
    if number.is_spelled:
        return False
    clauses = both.clauses_around(number.words[0])
    near = both.missing(word for word in both.old.words if word.clause in clauses or not clauses)
    unread = [word for word in near if word.kind != "number"]
    is_english = both.old.language.code == "en"
    if rival and not rival.is_spelled:
        # 3 dozen may be 36, and 5 feet 1.5 m.
        return rival.unit == number.unit or bool(rival.unit and number.unit) or not unread
    if rival:
        is_simple = len(rival.values) == 1 and not (rival.times or number.times)
        return is_english and is_simple and rival.unit == number.unit
    if number.values & _SAID_IN_OTHER_WORDS or number.words[0].key == "24/7":
        return not unread and not number.values <= _SMALL
    if is_english:
        return not any(_NUMERAL.match(word.text) for word in unread)
    return not unread


def _may_be_a_sum(number: Number, new: list[Number], gone: list[Number]) -> bool:
    """Whether one quantity may have become two, or two one: 90 minutes and 1 h 30 min."""
    return bool(number.measures) and any(
        first.measures and second.measures and first.words[0].phrase == second.words[0].phrase
        for numbers in (new, gone)
        for first, second in pairwise(numbers)
        if first.unit != second.unit
    )
