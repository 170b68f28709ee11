"""Say what a staged write would take away from the text that it changes."""

from collections.abc import Iterator

from memtend.core.wording import listed
from memtend.judge.clauses import Statement
from memtend.judge.finding import excerpt
from memtend.judge.passage import Passage, lost_facts
from memtend.judge.relation import Judge
from memtend.judge.verify.check import Kind, Rewrite
from memtend.text.secrets.find import REMOVED
from memtend.text.terms import coverage

_LISTED = 8
_A_REWORDING = 0.3
_RULE_KEPT = 0.5
_EFFECTS: dict[Kind, str] = {
    "dropped": "drops",
    "changed": "changes",
    "opposite": "may reverse",
    "force": "softens or hardens",
    "swapped": "swaps the roles in",
    "misattached": "gives another subject to",
}


def is_rewording(old: Passage, new: Passage) -> bool:
    """Whether the new text is about the same thing, and does not just take the old one's place."""
    return coverage(old.terms, new.terms) >= _A_REWORDING


def lost_in_rewording(name: str, old: str, new: str, judge: Judge) -> Iterator[str]:
    """Word the verifier's doubts for the owner. What a replace adds is no loss.

    The texts come without their secrets.
    """
    from memtend.judge.verify.verifier import Verifier

    doubts = Verifier(judge, ()).check(Rewrite(old, new)).doubts
    for kind, effect in _EFFECTS.items():
        is_about_the_old = kind in ("dropped", "changed")
        texts = [
            d.text for d in doubts if d.kind == kind and (d.text in old or not is_about_the_old)
        ]
        if REMOVED in old:  # our own mark for a credential is no loss
            texts = [text for text in texts if text not in REMOVED]
        if texts:
            words = listed([excerpt(text) for text in texts], _LISTED)
            yield f"It {effect} these words of {name}: {words}."


def lost_in_removal(name: str, old: Statement, new: Passage, elsewhere: str = "") -> Iterator[str]:
    """Name the hard facts and the first standing rule that go, unless they stand `elsewhere`."""
    if lost := [f for f in lost_facts(old, new) if f.isalpha() or f not in elsewhere]:
        yield f"It drops these hard facts of {name}: {listed(lost, _LISTED)}."
    rules = (c for c in old.clauses if c.is_rule and coverage(c.terms, new.terms) < _RULE_KEPT)
    if rule := next(rules, None):
        yield f"It drops a standing rule of {name}: {excerpt(rule.text)}."
