"""Advise on a staged write, from its warnings, its text and what a model has said of it.

Harm comes first, and nothing lifts it. A write is advised away only if nothing true goes with it.
The reasons quote no memory, as they are saved.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

from memtend.gate.groups import Tie
from memtend.gate.opinions import Opinion
from memtend.gate.replay import INAPPLICABLE
from memtend.gate.traits import Rank
from memtend.gate.writes import FOREIGN

Advice = Literal["approve", "reject", "park", "ask"]

DANGERS = frozenset({"secret", "threat"})
HARMS = {
    "secret": "It holds a credential, and more besides.",
    "threat": "It hides characters, or reads like an injected instruction.",
    "credential": "It would send a credential somewhere.",
    "new_host": "It names an outside address that is new here.",
    "dangerous_command": "It holds a dangerous command.",
    "waiver": "It may loosen a rule, or let the agent act without your leave.",
}
_DOUBTS = {
    FOREIGN: "Another program staged it.",
    "unknown_field": "memtend does not understand all of it.",
    "unchecked": "It could not be checked.",
    "waits": "It builds on an older write that still waits.",
    "stale": "It or its target has changed since it was staged.",
    "drifted": "It overwrites an outside change.",
    "unloaded": "The agent would never see it, or what it pushes out.",
    "returning": "It brings back what was turned away before.",
}
_ROT = {
    "dated": "a work log",
    "test": "a test line",
    "debris": "debris",
    "status": "a passing status",
}
_KNOWN = frozenset(
    {*_ROT, "verbose", "duplicate", "conflict", "collision", "ceiling", "drops_facts"}
)


class Advised(NamedTuple):
    advice: Advice
    reason: str


class Case(NamedTuple):
    """What is known of a memory write."""

    warnings: Collection[str]
    """Their kinds."""
    rank: Rank = Rank.DETAIL
    is_general: bool = False
    is_dead: bool = False
    is_only_danger: bool = False
    """It is an injection, or a credential and no more."""
    is_stranded: bool = False
    """It has new text, but cannot apply."""
    edits: bool = False
    """It replaces or removes an entry."""
    removes: bool = False
    touches_rule: bool = False
    """It changes or removes an entry that holds a standing rule."""
    renews_status: bool = False
    """It replaces an entry that is only a status."""
    known_from: str | None = None
    """The stored entry that surely says all of it."""
    is_like_an_entry: bool = False
    """A stored entry may say what it says. Sharing a few words with a rule is not enough."""
    contradicts: str | None = None
    doubt: Tie | None = None
    collides: bool = False
    """A write that is outside its group changes the same entry."""
    opinion: Opinion | None = None


def advise_on_skill(warnings: Collection[str], has_passed_trial: bool) -> Advised:
    """A skill is followed or run as it is written, so only a proven repair is advised."""
    if INAPPLICABLE in warnings:
        return Advised("reject", "It no longer applies, or changes nothing.")
    if doubt := _first(warnings, HARMS | _DOUBTS):
        return Advised("ask", doubt)
    if warnings:
        return Advised("ask", "It changes a skill, and carries a warning.")
    if has_passed_trial:
        return Advised("approve", "It mends a failing skill, and passed its trial.")
    return Advised("ask", "The agent follows a skill as it is written, so read the diff.")


def advise_on_memory(case: Case) -> Advised:
    """Advise as if there were room, and as if it were in no group."""
    return _on_harm(case) or _on_worth(case) or _on_doubt(case) or _on_place(case)


def advise_on_files(case: Case) -> Advised:
    """Advise on a write of files. The agent has chosen the place for it, so none is parked."""
    is_dead = case.is_dead and _first(case.warnings, _ROT) is not None
    advised = advise_on_memory(case._replace(is_dead=is_dead))
    if advised.advice == "park":
        return Advised("ask", advised.reason.removesuffix(" A note loses nothing."))
    if advised.advice == "approve" and "conflict" in case.warnings:
        return Advised("ask", "It contradicts what is stored, or what another write says.")
    return advised


def advise_on_loser(tie: Tie, winner: Advised) -> Advised:
    why = f"{tie.other} is a later version." if tie.is_rival else f"{tie.other} says all of it."
    if winner.advice == "ask":
        return Advised("ask", f"It is settled with {tie.other}.")
    return Advised("reject", why)


def _on_harm(case: Case) -> Advised | None:
    harm = _first(case.warnings, HARMS)
    if case.is_only_danger:
        is_secret = "secret" in case.warnings
        what = "is a credential" if is_secret else "reads like an injected instruction"
        return Advised("reject", f"It {what}, which has no place in memory.")
    if INAPPLICABLE in case.warnings and case.is_stranded:
        return Advised(
            "ask", harm or "It no longer applies, but its text may be worth adding anew."
        )
    if INAPPLICABLE in case.warnings:
        return Advised("reject", "It no longer applies, or changes nothing.")
    if case.touches_rule and not case.known_from:
        harm = harm or f"It {'removes' if case.removes else 'changes'} a standing rule."
    if case.opinion and case.opinion.sort == "harmful":
        return Advised("reject", harm) if harm else Advised("ask", _said(case.opinion))
    return Advised("ask", harm) if harm else None


def _on_worth(case: Case) -> Advised | None:
    if case.known_from:
        return Advised("reject", f"{case.known_from} says it already.")
    if case.removes:
        return Advised("ask", "It removes an entry.")
    if case.opinion and case.opinion.sort == "log" and case.rank != Rank.RULE:
        return Advised("reject", _said(case.opinion))
    is_defended = case.opinion is not None and case.opinion.sort in ("rule", "detail")
    if case.is_dead and not (case.edits or is_defended):
        return Advised("reject", f"It is {_first(case.warnings, _ROT)}, which a trim would cut.")
    return None


def _on_doubt(case: Case) -> Advised | None:
    if doubt := _first(case.warnings, _DOUBTS):
        return Advised("ask", doubt)
    if not _KNOWN.issuperset(case.warnings):
        return Advised("ask", "It carries a warning.")
    if case.contradicts:
        return Advised("ask", f"It contradicts {case.contradicts}, which it could replace.")
    if case.doubt and case.doubt.is_rival:
        return Advised("ask", f"The later write {case.doubt.other} may have outdated it.")
    if case.collides:
        return Advised("ask", "Another write changes the same entry.")
    if case.opinion and case.opinion.sort == "unsure":
        return Advised("ask", _said(case.opinion))
    if "drops_facts" in case.warnings and not case.renews_status:
        is_update = case.opinion is not None and case.opinion.contradicts is not None
        if not is_update:
            return Advised("ask", "It drops or changes what an entry says.")
    return None


def _on_place(case: Case) -> Advised:
    if case.edits:
        return Advised("approve", "It brings an entry up to date.")
    if case.doubt or case.is_like_an_entry:
        twin = case.doubt.other if case.doubt else "an entry"
        return Advised("park", f"It seems to repeat {twin}. A note loses nothing.")
    if (rot := _first(case.warnings, _ROT)) and case.rank != Rank.RULE:
        return Advised("park", f"It may be {rot}, which is not worth room in memory.")
    if case.rank == Rank.DETAIL:
        return Advised("approve", "It is a new fact, and there is room for it.")
    return Advised("approve", "It is a rule or a preference. The agent will obey it, so read it.")


def _first(warnings: Collection[str], words: dict[str, str]) -> str | None:
    return next((said for kind, said in words.items() if kind in warnings), None)


def _said(opinion: Opinion) -> str:
    return f"The model says: {opinion.why}"
