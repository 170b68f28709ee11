"""What the verifier is asked, and what it answers."""

from typing import Literal, NamedTuple

from memtend.core.records import Record

Outcome = Literal["faithful", "doubtful", "refused"]
Checker = Literal["rules", "local", "model"]
Kind = Literal[
    "secret",
    "threat",
    "literal",
    "length",
    "dropped",
    "opposite",
    "swapped",
    "misattached",
    "force",
    "changed",
    "invented",
    "unchecked",
]
REFUSALS: frozenset[Kind] = frozenset({"secret", "threat", "literal", "length"})
"""The kinds of doubt that are certain."""
ADDITIONS: frozenset[Kind] = frozenset({"literal", "invented"})
"""The kinds of doubt about what only the new text has."""
MOST_DOUBTS = 20
"""A check lists no more."""


class Rewrite(NamedTuple):
    old: str
    new: str
    declared: tuple[str, ...] = ()
    """Passages of `old`, word for word, that the author left out on purpose."""
    must_shorten: bool = False
    may_add: bool = False
    """`new` has other sources too, so only what it makes of `old` is checked."""


class Doubt(Record, frozen=True):
    kind: Kind
    text: str
    """The shortest verbatim piece of either text that shows it. Empty for `unchecked`."""
    why: str
    """A sentence that tells the author what to mend."""


class Check(Record, frozen=True):
    outcome: Outcome
    checked_by: tuple[Checker, ...]
    doubts: tuple[Doubt, ...]
    drops: tuple[str, ...] = ()
    """The declared passages that really left."""
