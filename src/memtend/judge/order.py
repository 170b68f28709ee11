"""Tell whether the sense changes when two statements have their words in another order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from memtend.core import limits
from memtend.judge.reading import WORDS, Reading
from memtend.text.tokens import Token
from memtend.text.vocabulary import ATTRIBUTES, STEPS, stem

_MOST_RUNS = 24
_CLAUSE_GAPS = ("and", "but", ".")
_PERIODS = frozenset(map(stem, ("hourly", "daily", "nightly", "weekly", "monthly", "yearly")))
_DAYS_FROM_NOW = ("yesterday", "today", "tomorrow", "tonight")
_TIMES = ("day", "time", "date")
# These mean something else in another place.
_FIXED_MARKS = ("not", "only", "over", "under", "than", "or", "then")
_DIRECTIONS = ("from", "to")


class Run(NamedTuple):
    """Tokens that follow each other in both statements."""

    here: int
    there: int
    size: int


def align(a: Reading, b: Reading) -> list[Run]:
    """Match the runs of tokens that both have, in the order of `a`. Too long a text has none."""
    if a.keys == b.keys:
        return [Run(0, 0, len(a.keys))]
    if max(len(a.keys), len(b.keys)) > limits.REORDERED_WORDS:
        return []
    free: defaultdict[str, list[int]] = defaultdict(list)
    for there, key in enumerate(b.keys):
        free[key].append(there)

    def reach(here: int, there: int) -> int:
        size = 1
        while here + size < len(a.keys) and there + size in free[a.keys[here + size]]:
            size += 1
        return size

    runs, here = [], 0
    while here < len(a.keys):
        options = [Run(here, there, reach(here, there)) for there in free[a.keys[here]]]
        if not options:
            here += 1
            continue
        runs.append(run := max(options, key=lambda run: run.size))
        for step in range(run.size):
            free[a.keys[here + step]].remove(run.there + step)
        here += run.size
    return runs


def matched(a: Reading, b: Reading, runs: list[Run]) -> Iterator[tuple[int, Token, Token]]:
    """Yield each token with its match, after its place in their run."""
    for run in runs:
        for step in range(run.size):
            yield step, a.tokens[run.here + step], b.tokens[run.there + step]


def trades_places(a: Reading, b: Reading) -> bool:
    """Whether two words each stand where the other stood: Ann pays Bo, and Bo pays Ann."""
    ours, theirs = _places(a), _places(b)
    moves = {(ours[word], theirs[word], word[1]) for word in ours.keys() & theirs.keys()}
    return any(
        here != there
        and (there, here, is_time) in moves
        and {here, there} != {"", "is"}
        and {here, there}.isdisjoint(("and", ","))
        for here, there, is_time in moves
    )


def is_reversed(runs: list[Run]) -> bool:
    """Whether three runs come in the opposite order, which no single move brings about."""
    highest = middle = -1
    for run in runs:
        if run.there < middle:
            return True
        if run.there < highest:
            middle = run.there
        highest = max(highest, run.there)
    return False


def keeps_sense(a: Reading, b: Reading, runs: list[Run]) -> bool:
    """Whether each move between two statements of the same tokens is of a safe kind."""
    if not 0 < len(runs) <= _MOST_RUNS:
        return False
    # Beside a negation, even a comma counts: "No, deploy it".
    breaks = (*_CLAUSE_GAPS, ",") if a.counts["not"] else _CLAUSE_GAPS
    for step, ours, theirs in matched(a, b, runs):
        if not _has_same_role(ours, theirs, is_moved=not step and len(runs) > 1):
            return False
        if step and (ours.gap in breaks) != (theirs.gap in breaks):
            return False
    crossed = [(x, y) for x, y in combinations(runs, 2) if x.there > y.there]
    return has_same_owners(a, b) and all(_may_cross(a, b, x, y) for x, y in crossed)


def _places(reading: Reading) -> dict[tuple[str, bool], str]:
    """Map each word that occurs once, and whether it tells a time, to what stands before it."""
    places, before = {}, ""
    for token in reading.tokens:
        if reading.counts[token.key] == 1 and token.kind != "mark":
            gap = "" if token.gap == "'s" else token.gap
            places[token.key, _tells_time(token)] = token.link or (
                "" if gap == "." else gap or before
            )
        before = token.key
    return places


def _has_same_role(ours: Token, theirs: Token, is_moved: bool) -> bool:
    if _is_passive(ours) != _is_passive(theirs):
        return False
    links = {ours.link, theirs.link}
    if len(links) == 1:
        return True
    # "The port is 80" and "on port 80" are one fact. "Pay Ann" and "pay for Ann" are two.
    is_stated = "is" in (ours.gap, theirs.gap) or is_moved
    return links == {"", "in"} and (
        ours.kind not in WORDS or ours.key == "port" or (is_moved and is_stated)
    )


def _is_passive(token: Token) -> bool:
    is_participle = token.kind == "word" and token.text.partition(" ")[0].endswith("ed")
    return token.gap == "is" and is_participle


def has_same_owners(a: Reading, b: Reading) -> bool:
    ours, theirs = (
        {r.keys[at]: r.keys[at - 1] for at in range(1, len(r.keys)) if r.tokens[at].gap == "'s"}
        for r in (a, b)
    )
    return all(theirs.get(owned, owner) == owner for owned, owner in ours.items())


def _may_cross(a: Reading, b: Reading, first: Run, second: Run) -> bool:
    """Whether `first` may come before `second` in `a`, and after it in `b`."""
    x, y = a.tokens[first.here], a.tokens[second.here]
    seams = y.gap, b.tokens[first.there].gap
    if _is_sentence(a, b, first) and _is_sentence(a, b, second):
        return not {x.key, y.key} <= STEPS and not any(
            token.key in ("first", "then") or token.text.isdigit() for token in (x, y)
        )
    if seams == ("and", "and"):
        # Two things may be named in either order, but two steps may not.
        are_names = x.kind != "word" or y.kind != "word"
        is_object = min(first.here, second.there) >= max(1, a.predicate)
        is_list = first.size == second.size == 1 and "mark" not in (x.kind, y.kind)
        return is_list and (are_names or is_object)
    between = a.tokens[first.here + 1 : second.here + second.size]
    between += b.tokens[second.there + 1 : first.there + first.size]
    if {x.key, y.key} == {"not", "always"} or any(t.gap in _CLAUSE_GAPS for t in between):
        return False
    if "is" in seams and not (x.link or y.link or "mark" in (x.kind, y.kind)):
        # The default branch is main. But that admins are users does not hold in reverse.
        is_identity = any(t.kind != "word" or t.key in ATTRIBUTES for t in a.tokens)
        return seams == ("is", "is") and first.size + second.size == len(a.tokens) and is_identity
    is_fronted = not first.here or not second.there
    return (x.link in _DIRECTIONS and y.link in _DIRECTIONS) or any(
        _is_mobile(token, is_fronted) for token in (x, y)
    )


def _is_sentence(a: Reading, b: Reading, run: Run) -> bool:
    return all(
        edge in (0, len(reading.tokens)) or reading.tokens[edge].gap == "."
        for reading, start in ((a, run.here), (b, run.there))
        for edge in (start, start + run.size)
    )


def _tells_time(token: Token) -> bool:
    is_adverb = token.kind == "word" and (token.text.endswith("ly") or token.key in _PERIODS)
    return is_adverb or token.kind in _TIMES or token.key in _DAYS_FROM_NOW


def _is_mobile(token: Token, is_fronted: bool) -> bool:
    if _tells_time(token):
        return True
    opens_phrase = token.link or (token.kind == "mark" and token.key not in _FIXED_MARKS)
    return bool(opens_phrase) and (is_fronted or token.key in ("every", "always"))
