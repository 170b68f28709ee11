"""Compare the numbers and units of two texts."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memtend.judge.verify.alignment import Alignment, Strength, Suspicion
from memtend.judge.verify.check import MOST_DOUBTS, Kind
from memtend.judge.verify.numbers import Number

# "One" is often an article, and "two" may only count what a list then names.
_SMALL = {1, 2}
# "Free", "a couple", "all day" and "entirely" can each become one of these.
_SAID_IN_OTHER_WORDS = {0, 1, 2, 24, 100}
_OTHER_UNIT = "The unit of {} has changed. Keep it."
_RESPELLED = "{} may read as another value in the rewrite. Copy it as it is written."
_NUMERAL = re.compile(
    "two|three|four|fi[fv]|six|seven|eigh|nin|ten|eleven|twe|thir|fort|hundred|dozen|decade|centur",
    re.IGNORECASE,
)
_FACTORS = (12, 1e3, 1e4, 1e5, 1e6, 1e9)
_BITS_OR_BYTES = re.compile("[MGT]i?[Bb](?:ps)?")


def compare_numbers(both: Alignment) -> Iterator[Suspicion]:
    yield from _numbers(both)
    yield from _units(both)
    yield from _bits_for_bytes(both)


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
        is_respelled = _may_be_a_sum(number, new, gone) or _may_be_short_for(number, gone, both)
        if _is_certainly_new(number, rival, both) and not is_respelled:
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


def _bits_for_bytes(both: Alignment) -> Iterator[Suspicion]:
    """Find an MB that became an Mb. Elsewhere a word's case is taken for emphasis."""
    olds, news = (
        {w.text: w for w in t.words if _BITS_OR_BYTES.fullmatch(w.text)}
        for t in (both.old, both.new)
    )
    others = {text.lower() for text in news.keys() - olds.keys()}
    for text in olds.keys() - news.keys():
        if text.lower() in others:
            why = "{} is another unit now. Keep its case."
            yield Suspicion("changed", Strength.CERTAIN, both.old, [olds[text]], why)


def _rival(number: Number, gone: list[Number], both: Alignment) -> Number | None:
    """Find the number that stood where this one stands."""
    clauses = both.clauses_around(number.words[0])
    near = [other for other in gone if other.words[0].clause in clauses or not clauses]
    alike = [other for other in near if other.unit == number.unit]
    return next(iter(alike or near), None)


def _is_certainly_new(number: Number, rival: Number | None, both: Alignment) -> bool:
    """Whether the original cannot have said this number in a way that we fail to read."""
    if number.is_spelled:
        return rival is not None and _are_plain_counts(number, rival)
    clauses = both.clauses_around(number.words[0])
    near = both.missing(word for word in both.old.words if word.clause in clauses or not clauses)
    unread = [word for word in near if word.kind != "number"]
    is_english = both.old.language.code == "en"
    if rival and not rival.is_spelled:
        # 3 dozen may be 36, and 5 feet 1.5 m.
        may_be_scaled = any(v * f in number.values for v in rival.values for f in _FACTORS)
        has_alike_units = rival.unit == number.unit or bool(rival.unit and number.unit)
        return not unread or (has_alike_units and (len(rival.words) > 1 or not may_be_scaled))
    if rival:
        is_simple = len(rival.values) == 1 and not (rival.times or number.times)
        return is_english and is_simple and rival.unit == number.unit
    if number.values & _SAID_IN_OTHER_WORDS or number.words[0].key == "24/7":
        return not unread and not number.values <= _SMALL
    if is_english:
        return not any(_NUMERAL.match(word.text) for word in unread)
    return not unread


def _are_plain_counts(one: Number, other: Number) -> bool:
    """Whether both are whole numbers of one unit that cannot be an article or part of a time."""
    return (
        one.unit == other.unit
        and all(
            len(number.values) == 1 and min(number.values) > max(_SMALL) and not number.times
            for number in (one, other)
        )
        and not (one.parts or other.parts)
    )


def _may_be_short_for(number: Number, gone: list[Number], both: Alignment) -> bool:
    """Whether it may be a year without its century, numbers run together, or the 8 of k8s."""
    digits, start = number.digits, number.words[0].start
    if any(old.digits in (f"19{digits}", f"20{digits}") for old in gone) and len(digits) == 2:
        return True
    is_new_join = all(digits not in old.digits for old in gone)
    if len(digits) > 5 and is_new_join and digits in "".join(old.digits for old in gone):
        return True
    before = both.new.raw[start - 1 : start]
    return not gone and before.isascii() and before.isalpha()


def _may_be_a_sum(number: Number, new: list[Number], gone: list[Number]) -> bool:
    """Whether one quantity may have become two, or two one: 90 minutes and 1 h 30 min."""
    return bool(number.measures) and any(
        first.measures and second.measures and first.words[0].phrase == second.words[0].phrase
        for numbers in (new, gone)
        for first, second in pairwise(numbers)
        if first.unit != second.unit
    )
