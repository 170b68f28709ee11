"""Hold a conversation with a server, through pydantic-ai. Importing this takes seconds."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelContextWindowExceededError, ModelHTTPError
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from memtend.core.errors import MemtendError
from memtend.models.chat import (
    ANSWER_TOKENS,
    Model,
    Reply,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
    call_seconds,
)

_REFUSED = (400, 422)
_TOO_LARGE = 413
# pydantic-ai knows how each protocol's owner words an overflow. Other servers have their own words.
_OVERFLOW = re.compile(
    r"context.(length|size|window|limit)|(prompt|input) (is )?too long|model token limit"
    r"|max(imum)?.(prompt|input|model).len|input (token count|length)|too many (input )?tokens",
    re.IGNORECASE,
)


def remote_model(name: str, connect: Callable[[], AbstractAsyncContextManager[Backend]]) -> Model:
    async def request(
        instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]
    ) -> messages.ModelResponse:
        system = messages.ModelRequest([messages.SystemPromptPart(instructions)])
        definitions = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=dict(tool.parameters),
            )
            for tool in tools
        ]
        async with asyncio.timeout(call_seconds()), connect() as backend:
            history = [system, *map(_message, turns)]
            if not tools:
                return await _long_answer(backend, history)
            offer = ModelRequestParameters(function_tools=definitions)
            return await model_request(backend, history, model_request_parameters=offer)

    def reply(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        try:
            response = asyncio.run(request(instructions, turns, tools))
        except Exception as error:  # four libraries, and any server, have their own ways to fail
            # A server's error text may quote the request or the key, so it is not passed on.
            raise (_overflow(name) if _is_overflow(error) else _no_answer(name, error)) from error
        ending = (response.provider_details or {}).get("finish_reason")
        # The start of a text is worth having, but a loop has no room for its next step.
        if ending == "model_context_window_exceeded" and (tools or not response.text):
            raise _overflow(name)
        return _reply(response)

    return reply


async def _long_answer(
    backend: Backend, history: list[messages.ModelMessage]
) -> messages.ModelResponse:
    """Ask for room for a long answer, which some servers need, and without it if they refuse."""
    try:
        return await model_request(backend, history, model_settings={"max_tokens": ANSWER_TOKENS})
    except ModelHTTPError as error:
        if error.status_code not in _REFUSED:
            raise
        return await model_request(backend, history)


def _reply(response: messages.ModelResponse) -> Reply:
    calls = (ToolCall(c.tool_call_id, c.tool_name, _arguments(c)) for c in response.tool_calls)
    return Reply(
        response.text or "",
        tuple(calls),
        response.usage.input_tokens,
        response.usage.output_tokens,
        is_cut=response.finish_reason == "length",
        original=response,
    )


def _arguments(call: messages.ToolCallPart) -> str:
    return call.args if isinstance(call.args, str) else call.args_as_json_str()


def _message(turn: Turn) -> messages.ModelMessage:
    if isinstance(turn, str):
        return messages.ModelRequest([messages.UserPromptPart(turn)])
    if isinstance(turn, ToolResult):
        result = messages.ToolReturnPart(turn.call.name, turn.content, turn.call.id)
        return messages.ModelRequest([result])
    if isinstance(turn.original, messages.ModelResponse):
        response = turn.original
    else:
        calls = (messages.ToolCallPart(call.name, call.arguments, call.id) for call in turn.calls)
        response = messages.ModelResponse([messages.TextPart(turn.text), *calls])
    return replace(response, parts=list(_sendable(response)))


def _sendable(response: messages.ModelResponse) -> Iterator[messages.ModelResponsePart]:
    """Yield its parts, mended only where servers refuse them: blank text, and broken arguments."""
    for part in response.parts:
        if isinstance(part, messages.ToolCallPart) and not _is_object(_arguments(part)):
            yield replace(part, args="{}")
        elif not isinstance(part, messages.TextPart) or part.content.strip():
            yield part
    if not response.tool_calls and not (response.text or "").strip():
        yield messages.TextPart("(empty)")


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _is_overflow(error: Exception) -> bool:
    if isinstance(error, ModelContextWindowExceededError):
        return True
    if not isinstance(error, ModelHTTPError):
        return False
    is_said = error.status_code in _REFUSED and _OVERFLOW.search(str(error.body))
    return bool(is_said) or error.status_code == _TOO_LARGE


def _overflow(name: str) -> MemtendError:
    # The way out is in the message, which is all that a trim's warning or a fold's outcome shows.
    return MemtendError(
        "ERR_MODEL_UNAVAILABLE",
        f"The conversation overflowed the context window of {name}: it needs a larger one.",
        "Choose another model with --model. If the server is yours, raise its context size.",
    )


def _no_answer(name: str, error: Exception) -> MemtendError:
    status = getattr(error, "status_code", None)
    cause = f"HTTP {status}" if status else type(error).__name__
    return MemtendError(
        "ERR_MODEL_UNAVAILABLE",
        f"The model {name} did not answer ({cause}).",
        "Check its name, address and key.",
    )
