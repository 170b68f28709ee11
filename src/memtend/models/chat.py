"""The interface of every chat model, and what every call needs: redaction, a deadline, decoding."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import msgspec

from memtend.core import limits

ANSWER_TOKENS = 16_384
"""The room that is asked for when the answer is text."""

Redact = Callable[[str], str]
"""From a prompt or a tool's result to the same without its secrets."""

_END: ContextVar[float] = ContextVar("end", default=math.inf)

A = TypeVar("A", bound=msgspec.Struct)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be anything."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    is_cut: bool = False
    """The server stopped it at its limit of tokens."""
    original: object = field(default=None, compare=False, repr=False)
    """The turn as its back end got it, reasoning and signatures included, to be sent back so."""


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    content: str


Turn = str | Reply | ToolResult
"""A plain string is the user's turn."""

Model = Callable[[str, Sequence[Turn], Sequence[Tool]], Reply]
"""Instructions, the conversation so far and the tools on offer, to the next reply.

A failure is a MemtendError with ERR_MODEL_UNAVAILABLE.
"""


def spoken(turn: Turn) -> tuple[str, str]:
    """Give a turn's role, `user` or `assistant`, and its text, for a model without tools."""
    if isinstance(turn, Reply):
        return "assistant", turn.text.strip() or "(empty)"
    return "user", turn if isinstance(turn, str) else turn.content


def redacting(model: Model, redact: Redact) -> Model:
    """Wrap a model so that all that we tell it is redacted. Its own turns go back as they came."""
    safe = cache(redact)  # each call repeats the conversation so far

    def as_sent(turn: Turn) -> Turn:
        if isinstance(turn, ToolResult):
            return ToolResult(turn.call, safe(turn.content))
        return safe(turn) if isinstance(turn, str) else turn

    def reply(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        return model(safe(instructions), list(map(as_sent, turns)), tools)

    return reply


@contextmanager
def calls_end_within(seconds: float) -> Iterator[None]:
    token = _END.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _END.reset(token)


def call_seconds() -> float:
    """Say how long a call that starts now may take."""
    return max(0, min(limits.MODEL_SECONDS, _END.get() - time.monotonic()))


class BadAnswerError(Exception):
    """Why an answer cannot be used."""


def decode_answer(reply: Reply, shape: type[A]) -> A:
    """Read the JSON object in a reply. Raises BadAnswerError."""
    # Servers without tool calling put the JSON in the text, often after their reasoning.
    text = reply.calls[0].arguments if reply.calls else reply.text.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(
            text[text.find("{") : text.rfind("}") + 1], type=shape, strict=False
        )
    except (ValueError, RecursionError) as error:
        raise BadAnswerError(f"the answer does not fit the schema ({error})") from error
