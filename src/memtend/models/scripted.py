"""A model that follows a script, for workflows whose `fake` model does real work."""

import json
from collections.abc import Callable, Generator, Sequence
from typing import Any

from memtend.models.chat import Model, Reply, Tool, ToolCall, ToolResult, Turn

Script = Generator[tuple[str, Any], Any, None]
"""It yields a tool's name and arguments, and is sent the result."""

_TOKENS = (100, 20)  # what memhtml's fake model reports


def scripted(play: Callable[[Any], Script]) -> Model:
    """For one conversation. `play` is given the JSON block of its first turn."""
    scripts: list[Script] = []

    def reply(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        last = turns[-1]
        if isinstance(last, str):
            scripts.append(play(json.loads(last.partition("```json\n")[2].partition("\n```")[0])))
        try:
            name, arguments = scripts[-1].send(_result(last))
        except StopIteration:
            return Reply("", (), *_TOKENS)
        return Reply("", (ToolCall(str(len(turns)), name, json.dumps(arguments)),), *_TOKENS)

    return reply


def _result(turn: Turn) -> Any:
    try:
        return json.loads(turn.content) if isinstance(turn, ToolResult) else None
    except ValueError:
        return {"error": "The result was cut short."}
