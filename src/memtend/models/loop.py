"""Let a model work with tools until it is done or its budget is spent. A script can play it."""

import json
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.models.chat import Model, Reply, Tool, ToolCall, ToolResult, Turn

A = TypeVar("A", bound=msgspec.Struct)
_RESULT_CHARS = 30_000
_CUT = "Your reply was cut off at the limit of tokens. Go on with a tool, and in smaller steps."

Script = Generator[tuple[str, Any], Any, None]
"""It yields a tool's name and arguments, and is sent the result."""

_TOKENS = (100, 20)  # what memhtml's fake model reports


@dataclass(frozen=True)
class Action:
    tool: Tool
    run: Callable[[str], object]


def action(name: str, description: str, shape: type[A], run: Callable[[A], object]) -> Action:
    """Make a tool of `run`, which gets checked arguments. The model is told its result or error."""

    def checked(arguments: str) -> object:
        try:
            given = msgspec.json.decode(arguments.strip() or "{}", type=shape, strict=False)
        except (ValueError, RecursionError) as error:
            return {"error": f"The arguments do not fit the tool's schema: {error}."}
        return run(given)

    return Action(Tool(name, description, _schema(shape)), checked)


@cache
def _schema(shape: type) -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components([shape], ref_template="#/$defs/{name}")
    schema: dict[str, Any] = schemas.pop(shape.__name__)
    return schema | ({"$defs": schemas} if schemas else {})


@dataclass
class Loop:
    max_steps: int
    seconds: float
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    text: str = ""
    """The last words of a model that ended without calling a tool."""

    def run(
        self,
        model: Model,
        instructions: str,
        opening: str,
        actions: Sequence[Action],
        is_done: Callable[[], bool],
    ) -> Literal["finish", "maxSteps", "wallClock"]:
        deadline = time.monotonic() + self.seconds
        by_name, turns = {a.tool.name: a for a in actions}, list[Turn]([opening])
        while self.steps < self.max_steps:
            reply = _before(deadline, lambda: model(instructions, turns, [a.tool for a in actions]))
            if reply is None:
                return "wallClock"
            self.steps += 1
            self.input_tokens += reply.input_tokens
            self.output_tokens += reply.output_tokens
            turns.append(reply)
            if not reply.calls and reply.is_cut:
                turns.append(_CUT)
            elif not reply.calls:
                self.text = reply.text
                return "finish"
            for number, call in enumerate(reply.calls):
                if time.monotonic() > deadline:
                    return "wallClock"
                offered = by_name if number < limits.TOOL_CALLS_PER_STEP else {}
                turns.append(ToolResult(call, _bounded(self._answer(call, offered))))
                if is_done():
                    return "finish"
        return "maxSteps"

    def _answer(self, call: ToolCall, actions: dict[str, Action]) -> object:
        if call.name not in actions:
            return {"error": f"There is no such tool now. Use one of: {', '.join(actions)}."}
        try:
            return actions[call.name].run(call.arguments)
        except MemtendError as error:
            return {"error": " ".join([error.message, *error.suggestions])}


def _before(deadline: float, ask: Callable[[], Reply]) -> Reply | None:
    """Ask, or give None at the deadline. An abandoned call's thread cannot delay our exit."""
    answer: Future[Reply] = Future()

    def work() -> None:
        try:
            answer.set_result(ask())
        except BaseException as error:
            answer.set_exception(error)

    if (seconds := deadline - time.monotonic()) > 0:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        thread.join(min(seconds, threading.TIMEOUT_MAX))
    return answer.result() if answer.done() else None


def _bounded(result: Any) -> str:
    text = json.dumps(msgspec.to_builtins(result), ensure_ascii=False)
    left = len(text) - _RESULT_CHARS
    return text if left <= 0 else f"{text[:_RESULT_CHARS]}[truncated: {left} more characters]"


def scripted(play: Callable[[Any], Script]) -> Model:
    """Make a scripted model for one conversation. `play` gets its first turn's JSON block."""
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
