"""Limit what a model may conclude. It overlooks values, and sees conflict in any two subjects."""

from collections.abc import Iterable

from memtend.judge import order
from memtend.judge.by_rules import Contrast
from memtend.judge.reading import WORDS, Reading
from memtend.text.search.terms import is_unspaced
from memtend.text.tokens import Token
from memtend.text.vocabulary import CONDITIONS, SCOPES

_LIMITS = frozenset({"only", "unless", "except", "maybe", "usually", "sometimes", "rarely"})
_PEOPLE = frozenset({"he", "she"})
_MOST_CHANGED = 6
_STRETCH = 3
_FRAME = 3
_FOLLOWED_BY_MODELS = 7
"""In a longer statement, they lose track of which word has which role."""


def may_be_same(contrast: Contrast) -> bool:
    a, b = contrast.a, contrast.b
    if contrast.is_negated or contrast.rivals():
        return False
    # With so much changed, a model goes by the gist and lets details go. Only English is stemmed.
    if (
        a.language == b.language == "en"
        and len(contrast.ours) + len(contrast.theirs) > _MOST_CHANGED
    ):
        return False
    if _says_more(a, contrast.ours.values(), b) or _says_more(b, contrast.theirs.values(), a):
        return False
    if _have_twin_names(contrast) or _differs_in_grammar(contrast):
        return False
    if order.trades_places(a, b):
        return False
    is_reshuffled = contrast.shared >= max(
        _FOLLOWED_BY_MODELS, 0.7 * len(a.keys), 0.7 * len(b.keys)
    )
    return not (is_reshuffled and (not contrast.runs or order.is_reversed(contrast.runs)))


def substitution(contrast: Contrast) -> tuple[str, str] | None:
    """Find the words of each side on which it depends whether both speak of one thing.

    They are the one short stretch in which the two differ, or else their subjects' own words.
    """
    a, b = contrast.a, contrast.b
    sides = [contrast.ours, contrast.theirs]
    if a.language != b.language and not contrast.is_parallel and contrast.shared < _FRAME:
        return None
    if not (all(map(_is_one_stretch, sides)) and _fill_one_place(contrast)):
        if not _pins_a_value(contrast):
            return None
        sides = [
            {at: token for at, token in own.items() if at < reading.predicate}
            for reading, own in zip((a, b), sides, strict=True)
        ]
    ours, theirs = (_joined(own.values()) for own in sides)
    return (ours, theirs) if ours and theirs and contrast.shared else None


def _pins_a_value(contrast: Contrast) -> bool:
    """Whether both have the same port, path or amount."""
    return any(
        token.kind not in WORDS and at not in contrast.ours and not token.text.isalpha()
        for at, token in enumerate(contrast.a.tokens)
    )


def names_a_holder(contrast: Contrast) -> bool:
    """Whether an exchanged word names what has a shared value, and is not the verb.

    Only in English is the verb's place known well enough.
    """
    sides = ((contrast.a, contrast.ours), (contrast.b, contrast.theirs))
    is_english = contrast.a.language == contrast.b.language == "en"
    is_verb = is_english and any(0 < reading.predicate == min(own) for reading, own in sides)
    return _pins_a_value(contrast) and not is_verb


def _is_one_stretch(own: dict[int, Token]) -> bool:
    widest = _STRETCH * 2 if any(is_unspaced(token.key) for token in own.values()) else _STRETCH
    return bool(own) and max(own) - min(own) < widest


def _fill_one_place(contrast: Contrast) -> bool:
    """Whether the own words of both sides follow the same word, or stand before the same."""
    ours, theirs = (
        (reading.keys[: min(own)][-1:], reading.keys[max(own) + 1 :][:1])
        for reading, own in ((contrast.a, contrast.ours), (contrast.b, contrast.theirs))
    )
    return ours[0] == theirs[0] or ours[1] == theirs[1]


def _joined(tokens: Iterable[Token]) -> str:
    texts = list(dict.fromkeys(token.text for token in tokens))
    return ("" if all(map(is_unspaced, texts)) else " ").join(texts)


def may_conflict(contrast: Contrast) -> bool:
    a, b = contrast.a, contrast.b
    sides = ((a, contrast.ours), (b, contrast.theirs))
    if all(any(token.key in SCOPES for token in own.values()) for _, own in sides):
        return False
    is_opposed = contrast.is_negated or bool(contrast.rivals())
    if not is_opposed and all(own and reading.takes_many(min(own)) for reading, own in sides):
        return False
    if a.language != b.language:
        return not all(_has_own_name(reading, own) for reading, own in sides)
    # The read timeout and the write timeout may well differ.
    has_two_amounts = any(a.tokens[here].kind not in WORDS for here, _ in contrast.rivals())
    if has_two_amounts and all(min(own) < reading.predicate for reading, own in sides):
        return False
    return not any(
        all(test(reading, own) for reading, own in sides)
        for test in (_has_own_subject, _has_own_occasion)
    )


def _says_more(reading: Reading, own: Iterable[Token], other: Reading) -> bool:
    """Whether a value, a name or a limit is missing from `other`."""
    is_translation = reading.language != other.language
    for token in own:
        if token.key in other.counts:
            spelling = reading.spellings.get(token.key)
            is_missing = not is_translation and other.spellings.get(token.key, spelling) != spelling
        elif token.key == "always":
            is_missing = not (other.is_duty or other.counts["every"])
        elif token.kind == "name":
            is_missing = not is_translation and not _abbreviates(token, other)
        elif token.kind in WORDS:
            is_limit = token.key in _LIMITS or token.key in SCOPES - _PEOPLE
            is_missing = is_limit and (not is_translation or token.key == "only")
        else:
            # "One" is as often an article as a number.
            is_missing = token.key != "1" or token.text.isdigit()
        if is_missing:
            return True
    return False


def _abbreviates(name: Token, other: Reading) -> bool:
    """Whether it is short for some of the words of `other`, as UK is."""
    initials = "".join(token.text[:1] for token in other.tokens).upper()
    return name.text.isupper() and len(name.text) > 1 and name.text in initials


def _have_twin_names(contrast: Contrast) -> bool:
    """Whether they differ as Jon and John, or he and she. Any first word may be a name."""
    ours, theirs = (
        {token.key for token in own.values()} for own in (contrast.ours, contrast.theirs)
    )
    if ours & _PEOPLE and theirs & _PEOPLE:
        return True
    first, other = contrast.ours.get(0), contrast.theirs.get(0)
    if not (first and other) or contrast.a.language != contrast.b.language:
        return False
    return len(ours) == len(theirs) == 1 and first.text.istitle() and first.text[0] == other.text[0]


def _differs_in_grammar(contrast: Contrast) -> bool:
    """Whether grammar sets them apart: "by 5" or "to 5", "is" or "was", or the word order."""
    a, b = contrast.a, contrast.b
    if a.language != b.language:
        return False
    for _, ours, theirs in order.matched(a, b, contrast.runs):
        links = {ours.link, theirs.link} - {""}
        is_telling = ours.kind != "word" and contrast.is_slight
        if links == {"from", "to"} or (len(links) > 1 and is_telling):
            return True
    if not contrast.is_slight:
        return False
    if not order.has_same_owners(a, b):
        return True
    is_shuffle = a.language == "en" and contrast.is_parallel and len(contrast.runs) > 1
    has_other_tense = a.is_past != b.is_past and any(t.gap == "is" for t in a.tokens + b.tokens)
    return bool(contrast.ours or contrast.theirs) or is_shuffle or has_other_tense


def _has_own_name(reading: Reading, own: dict[int, Token]) -> bool:
    return any(at < reading.predicate and token.kind == "name" for at, token in own.items())


def _has_own_subject(reading: Reading, own: dict[int, Token]) -> bool:
    subject = [
        token for at, token in own.items() if at < reading.predicate and token.kind != "mark"
    ]
    is_wholly_own = len(subject) == reading.predicate
    return bool(subject) and (is_wholly_own or any(token.kind != "word" for token in subject))


def _has_own_occasion(reading: Reading, own: dict[int, Token]) -> bool:
    """Whether it has a purpose or a condition that the other statement does not have."""
    opens = (
        at
        for at, token in enumerate(reading.tokens)
        if token.key in CONDITIONS or (token.link == "for" and token.kind in WORDS)
    )
    start = next(opens, None)
    return start is not None and any(at >= start and own[at].kind in WORDS for at in own)
