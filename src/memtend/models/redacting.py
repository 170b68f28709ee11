"""The one exit to a model. Each back end is built with a `Redact`, and sends only through it."""

from collections.abc import Callable, Sequence
from functools import cache

from memtend.models.chat import Model, Reply, Tool, ToolResult, Turn

Redact = Callable[[str], str]
"""From a prompt or a tool's result to the same without its secrets."""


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
