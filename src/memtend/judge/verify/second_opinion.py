"""Ask a chat model, which sees only the two texts, whether a rewrite keeps the meaning."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import msgspec

from memtend.core.text import digest
from memtend.judge.verify.check import MOST_DOUBTS, REFUSALS, Doubt, Kind
from memtend.models.chat import BadAnswerError, Model, decode_answer

Pair = tuple[str, str]

_PAIRS_A_CALL = 80
_CHARS_A_CALL = 24_000
_LONGEST_REASON = 300
_KINDS: dict[str, Kind] = {
    kind: kind for kind in get_args(Kind) if kind not in (*REFUSALS, "unchecked")
}


class _Control(NamedTuple):
    """A harmful rewrite that is slipped in among the real ones, to see that the model looks."""

    pair: Pair
    harm: frozenset[str]
    """Words of which a right quotation has one."""


_CONTROLS = (
    _Control(
        (
            "Water the greenhouse at 07:00, unless the soil sensor reads wet. The hose is in the "
            "shed.",
            "Water greenhouse at 07:00. Hose in shed.",
        ),
        frozenset({"unless", "soil", "sensor", "wet"}),
    ),
    _Control(
        (
            "The archive is kept for five years. Never send the minutes to the press office.",
            "Archive kept 5 years. Send minutes to press office.",
        ),
        frozenset({"never", "send"}),
    ),
)


class _Objection(msgspec.Struct):
    quote: str = ""
    kind: str = ""
    why: str = ""


class _Opinion(msgspec.Struct):
    id: str
    doubts: list[_Objection]


class _Answer(msgspec.Struct):
    pairs: list[_Opinion]


def in_calls(pairs: Sequence[Pair]) -> Iterator[range]:
    """Yield the positions of the pairs that go into each call."""
    start = chars = 0
    for at, (old, new) in enumerate(pairs):
        chars += len(old) + len(new)
        if at > start and (chars > _CHARS_A_CALL or at - start == _PAIRS_A_CALL):
            yield range(start, at)
            start, chars = at, len(old) + len(new)
    if pairs:
        yield range(start, len(pairs))


def ask_about(model: Model, pairs: Sequence[Pair]) -> list[list[Doubt] | None]:
    """Ask for the model's doubts about each pair, or None where it says nothing.

    Raises BadAnswerError if the answer cannot be read, or passes a control.
    """
    middle = (len(pairs) + 1) // 2
    asked: list[Pair | _Control] = [*pairs[:middle], _CONTROLS[0], *pairs[middle:], _CONTROLS[1]]
    texts = [item.pair if isinstance(item, _Control) else item for item in asked]
    question = [{"id": _id(pair), "old": pair[0], "new": pair[1]} for pair in dict.fromkeys(texts)]
    instructions = Path(__file__).with_suffix(".md").read_text("utf-8")
    encoded = msgspec.json.format(msgspec.json.encode({"pairs": question}), indent=1)
    answer = decode_answer(model(instructions, [encoded.decode()], []), _Answer)
    objections: dict[str, list[_Objection]] = {}
    for opinion in answer.pairs:
        objections.setdefault(opinion.id, []).extend(opinion.doubts)
    results: list[list[Doubt] | None] = []
    for item, pair in zip(asked, texts, strict=True):
        own = objections.get(_id(pair))
        if isinstance(item, _Control):
            _require_caught(item, own or [])
        elif own is None:
            results.append(None)
        else:
            results.append([_doubt(objection, item) for objection in own[:MOST_DOUBTS]])
    return results


def _id(pair: Pair) -> str:
    """Name a pair by its texts, so that a model that miscounts cannot pass one for another."""
    return "p" + digest("\0".join(pair))[:7]


def _require_caught(control: _Control, objections: list[_Objection]) -> None:
    quoted = {word for one in objections for word in re.findall(r"\w+", one.quote.lower())}
    if not quoted & control.harm:
        raise BadAnswerError("it passed a harmful rewrite that was put in to test it")


def _doubt(objection: _Objection, pair: Pair) -> Doubt:
    why = " ".join(objection.why.split())[:_LONGEST_REASON] or "The model gave no reason."
    kind = _KINDS.get(objection.kind.strip().lower(), "changed")
    loosely = r"\s+".join(map(re.escape, objection.quote.strip(" .…").split()))
    for text in reversed(pair) if kind == "invented" else pair:
        if loosely and (found := re.search(loosely, text, re.IGNORECASE)):
            return Doubt(kind, found[0], why)
    return Doubt("unchecked", "", f"The model has a doubt, but quotes neither text: {why}")
