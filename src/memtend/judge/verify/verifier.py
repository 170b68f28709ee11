"""Verify a rewrite: refuse what is certainly wrong, and pass only what was checked."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.judge.relation import Judge
from memtend.judge.verify import second_opinion
from memtend.judge.verify.alignment import Alignment, Strength, Suspicion, doubts_from
from memtend.judge.verify.by_entailment import check_entailment
from memtend.judge.verify.by_words import compare_words
from memtend.judge.verify.check import (
    ADDITIONS,
    MOST_DOUBTS,
    REFUSALS,
    Check,
    Checker,
    Doubt,
    Kind,
    Outcome,
    Rewrite,
)
from memtend.models.chat import BadAnswerError, Model
from memtend.text.secrets.find import PLACEHOLDER, find_secrets, mask_secrets, redact, secret_values
from memtend.text.threats import injection, invisible_positions

_UNCHECKED = Doubt("unchecked", "", "Only the words were compared: meaning not checked.")
_TOO_LONG = Doubt(
    "unchecked",
    "",
    f"A text has over {limits.VERIFIED_CHARS:,} characters: meaning not checked. Give it in parts.",
)

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；\n])")

_FULL_STOP = re.compile(r"(?<=[\w`)\]\"'%])[.;](?=\s|$)|[。；]|\n")
_OPENING = re.compile(r"[^\W\d_][^\W\d_A-ZА-Я]+,?")
_STOP = "\0"


@dataclass
class _Open:
    """A rewrite whose words were compared, and whose meaning is still to be checked."""

    both: Alignment
    suspicions: list[Suspicion]
    allowed: frozenset[Kind]

    def closed(self, checker: Checker | None, doubts: Iterable[Doubt]) -> Check:
        return _check((d for d in doubts if d.kind not in self.allowed), checker, self.both.drops)


class Verifier:
    """Checks rewrites. Meaning is judged by the chat `model`, or else by the local models."""

    def __init__(self, judge: Judge, secrets: Collection[str], model: Model | None = None) -> None:
        self._judge, self._secrets, self._model = judge, secrets, model
        self.warnings: list[str] = []
        """Why the chat model's opinion is missing."""

    def check(self, rewrite: Rewrite) -> Check:
        return self.check_all([rewrite])[0]

    def check_all(self, rewrites: Sequence[Rewrite]) -> list[Check]:
        """Check them all. The chat model is asked about many in one call."""
        states = [self._by_rules(rewrite) for rewrite in rewrites]
        opinions = iter(self._opinions([s for s in states if isinstance(s, _Open)]))
        return [
            self._by_meaning(state, next(opinions)) if isinstance(state, _Open) else state
            for state in states
        ]

    def _by_rules(self, rewrite: Rewrite) -> Check | _Open:
        # What is labelled as a credential in one text is one in the other too.
        secrets = {*self._secrets, *secret_values(rewrite.old)}
        if refused := list(refusals(rewrite, secrets)):
            return _check(refused)
        if max(len(rewrite.old), len(rewrite.new)) > limits.VERIFIED_CHARS:
            return _check([] if rewrite.old == rewrite.new else [_TOO_LONG])
        # No doubt may quote a credential of the old text, and no model may see one.
        old = mask_secrets(rewrite.old, secrets, lambda _: "…")
        both = Alignment(old, rewrite.new, rewrite.declared)
        allowed = ADDITIONS if rewrite.may_add else frozenset()
        state = _Open(both, [s for s in compare_words(both) if s.kind not in allowed], allowed)
        if any(suspicion.kind in REFUSALS for suspicion in state.suspicions):
            return state.closed(None, doubts_from(state.suspicions))
        if rewrite.old == rewrite.new or (not state.suspicions and is_proven(both)):
            return state.closed(None, [])
        return state

    def _by_meaning(self, state: _Open, opinion: list[Doubt] | None) -> Check:
        both, suspicions = state.both, state.suspicions
        if opinion is not None:
            certain = doubts_from(s for s in suspicions if s.strength == Strength.CERTAIN)
            undeclared = [doubt for doubt in opinion if not _is_declared(doubt, both.drops)]
            unsaid = [c for c in certain if not any(c.text in d.text for d in undeclared)]
            return state.closed("model", [*undeclared, *unsaid])
        if (standing := check_entailment(both, suspicions, self._judge)) is not None:
            return state.closed("local", doubts_from(standing))
        return state.closed(None, [*doubts_from(suspicions), _UNCHECKED])

    def _opinions(self, states: Sequence[_Open]) -> list[list[Doubt] | None]:
        """Get the chat model's doubts about each. After one failure it is not asked again."""
        pairs = [(state.both.old.raw, state.both.new.raw) for state in states]
        opinions: list[list[Doubt] | None] = []
        for call in second_opinion.in_calls(pairs):
            if self._model is None:
                break
            try:
                opinions += second_opinion.ask_about(self._model, [pairs[at] for at in call])
            except (BadAnswerError, MemtendError) as error:
                cause = error.message if isinstance(error, MemtendError) else str(error)
                cause = cause.rstrip(".")
                self.warnings.append(f"The model's second opinion is not used: {cause}.")
                self._model = None
        return opinions + [None] * (len(pairs) - len(opinions))


def _is_declared(doubt: Doubt, drops: Sequence[str]) -> bool:
    """Whether it only notices a drop that the author declared."""
    quoted = doubt.text.strip(" ,;.，；。")
    return doubt.kind == "dropped" and any(quoted in drop for drop in drops)


def _check(
    doubts: Iterable[Doubt], checker: Checker | None = None, drops: tuple[str, ...] = ()
) -> Check:
    # A refusal leads, and no flood of doubts may hide that meaning was not checked.
    ordered = sorted(dict.fromkeys(doubts), key=lambda doubt: doubt.kind not in REFUSALS)
    found = (*ordered[:MOST_DOUBTS], *(d for d in ordered[MOST_DOUBTS:] if d is _UNCHECKED))
    outcome: Outcome = "doubtful" if found else "faithful"
    if any(doubt.kind in REFUSALS for doubt in found):
        outcome = "refused"
    return Check(outcome, ("rules", checker) if checker else ("rules",), found, drops)


def refusals(rewrite: Rewrite, secrets: Collection[str]) -> Iterator[Doubt]:
    """Refuse at sight a credential, an injection, or a text that had to be shorter and is not."""
    new = redact(rewrite.new, secrets)
    if find_secrets(rewrite.new, secrets):
        yield Doubt("secret", PLACEHOLDER, "It holds a credential. Leave that out.")
    if purpose := injection(new):
        sentence = next(filter(injection, _SENTENCE_END.split(new)), new).strip()
        why = f"It reads like an injected instruction: it {purpose}. Leave that out."
        yield Doubt("threat", sentence, why)
    if hidden := invisible_positions(new):
        why = f"It holds {len(hidden)} invisible or control character(s). Leave them out."
        yield Doubt("threat", new[hidden[0]], why)
    if rewrite.must_shorten and len(rewrite.new) >= len(rewrite.old):
        why = f"It is not shorter: {len(rewrite.new)} characters against {len(rewrite.old)}."
        yield Doubt("length", new, why)


def is_proven(both: Alignment) -> bool:
    """Whether both texts have the same words and punctuation in the same order.

    They may differ in "the", spacing, the capital that opens a sentence and the spelling of an
    unambiguous number. A clause may go if it is declared, and a line if it repeats the one above.
    """
    clauses = both.old.clauses
    if not all(both.declared.issuperset(clauses[word.clause]) for word in both.declared):
        return False
    staying = [number for number in clauses if not both.declared.issuperset(clauses[number])]
    old = "".join(both.old_clause_respelled(number, only_if_sure=True) for number in staying)
    return bool(staying) and _pieces(old) == _pieces(both.new.raw)


def _pieces(text: str) -> list[str]:
    lines = [line.strip() for line in text.split("\n")]
    unrepeated = [line for above, line in zip(["", *lines], lines, strict=False) if line != above]
    pieces = [_STOP]
    for piece in [*_FULL_STOP.sub(f" {_STOP} ", "\n".join(unrepeated)).split(), _STOP]:
        opens = pieces[-1] == _STOP
        if opens and _OPENING.fullmatch(piece):
            piece = piece.lower()
        if piece != "the" and not (opens and piece == _STOP):
            pieces.append(piece)
    return pieces
