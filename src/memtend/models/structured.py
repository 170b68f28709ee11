"""Ask for a typed answer, check it, and give the model one chance to mend it."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from memtend.models.chat import Model, Reply, Tool, ToolResult, Turn

A = TypeVar("A", bound=msgspec.Struct)
T = TypeVar("T")
ANSWER_TOOL = "answer"
_ATTEMPTS = 2


class BadAnswerError(Exception):
    """Why an answer cannot be used. The model is told, so write it for the model."""


def ask(model: Model, instructions: str, question: str, shape: type[A], use: Callable[[A], T]) -> T:
    """`use` turns the answer into a result, or raises BadAnswerError."""
    _, schemas = msgspec.json.schema_components([shape])
    tool = Tool(ANSWER_TOOL, "Give your answer.", schemas[shape.__name__])
    turns: list[Turn] = [question]
    attempts = 0
    while True:
        reply = model(instructions, turns, [tool])
        attempts += 1
        try:
            return use(decode_answer(reply, shape))
        except BadAnswerError as error:
            if attempts == _ATTEMPTS:
                raise
            complaint = f"Refused: {error}. Call {ANSWER_TOOL} again."
            results: list[Turn] = [ToolResult(call, complaint) for call in reply.calls]
            turns += [reply, *(results or [complaint])]


def decode_answer(reply: Reply, shape: type[A]) -> A:
    """The JSON object in a reply. Raises BadAnswerError."""
    # Servers without tool calling put the JSON in the text, often after their reasoning.
    text = reply.calls[0].arguments if reply.calls else reply.text.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(
            text[text.find("{") : text.rfind("}") + 1], type=shape, strict=False
        )
    except (ValueError, RecursionError) as error:
        raise BadAnswerError(f"the answer does not fit the schema ({error})") from error
