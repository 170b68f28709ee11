"""What every chat model looks like from the inside of memtend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

ANSWER_TOKENS = 16_384
"""The room that is asked for when the answer is text."""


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
    """Who spoke, as `user` or `assistant`, and what they said: for a model that takes only text."""
    if isinstance(turn, Reply):
        return "assistant", turn.text.strip() or "(empty)"
    return "user", turn if isinstance(turn, str) else turn.content
