"""Real back ends, through pydantic-ai. Importing this takes seconds."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from openai import AsyncOpenAI, omit
from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.bedrock import BedrockProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolDefinition

from memtend.core.errors import MemtendError
from memtend.models.chat import ANSWER_TOKENS, Model, Reply, Tool, ToolCall, ToolResult, Turn
from memtend.models.deadline import call_seconds

_Connect = Callable[[], AbstractAsyncContextManager[Backend]]


def openai_compatible(name: str, base_url: str | None, key: str | None) -> Model:
    @asynccontextmanager
    async def connect() -> AsyncIterator[Backend]:
        # The key is always given, or the client would send OPENAI_API_KEY to a proxy.
        async with AsyncOpenAI(base_url=base_url, api_key=key or "none") as client:
            headers: dict[str, Any] = {} if key else {"Authorization": omit}
            provider = OpenAIProvider(openai_client=client)
            yield OpenAIChatModel(name, provider=provider, settings={"extra_headers": headers})

    return _model(name, connect)


def bedrock(model_id: str, region: str) -> Model:
    @asynccontextmanager
    async def connect() -> AsyncIterator[Backend]:
        provider = BedrockProvider(region_name=region, aws_read_timeout=max(1, call_seconds()))
        yield BedrockConverseModel(model_id, provider=provider)

    return _model(model_id, connect)


def _model(name: str, connect: _Connect) -> Model:
    async def request(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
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
            if tools:
                offer = ModelRequestParameters(function_tools=definitions)
                response = await model_request(backend, history, model_request_parameters=offer)
            else:
                response = await _long_answer(backend, history)
        calls = (ToolCall(c.tool_call_id, c.tool_name, _arguments(c)) for c in response.tool_calls)
        used = response.usage
        is_cut = response.finish_reason == "length"
        return Reply(
            response.text or "", tuple(calls), used.input_tokens, used.output_tokens, is_cut
        )

    def reply(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        try:
            return asyncio.run(request(instructions, turns, tools))
        except Exception as error:  # three libraries, and any server, have their own ways to fail
            # A server's error text may quote the request or the key, so it is not passed on.
            status = getattr(error, "status_code", None)
            cause = f"HTTP {status}" if status else type(error).__name__
            raise MemtendError(
                "ERR_MODEL_UNAVAILABLE",
                f"The model {name} did not answer ({cause}).",
                "Check its name, address and key.",
            ) from error

    return reply


async def _long_answer(
    backend: Backend, history: list[messages.ModelMessage]
) -> messages.ModelResponse:
    """Some servers cut an answer short unless asked for more. Others refuse to be asked."""
    try:
        return await model_request(backend, history, model_settings={"max_tokens": ANSWER_TOKENS})
    except ModelHTTPError as error:
        if error.status_code not in (400, 422):
            raise
        return await model_request(backend, history)


def _arguments(call: messages.ToolCallPart) -> str:
    return call.args if isinstance(call.args, str) else call.args_as_json_str()


def _sendable(call: ToolCall) -> str:
    try:
        return call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def _message(turn: Turn) -> messages.ModelMessage:
    if isinstance(turn, str):
        return messages.ModelRequest([messages.UserPromptPart(turn)])
    if isinstance(turn, ToolResult):
        result = messages.ToolReturnPart(turn.call.name, turn.content, turn.call.id)
        return messages.ModelRequest([result])
    # Servers refuse a conversation that holds an empty turn, or arguments that are no JSON object.
    is_only_calls = turn.calls and not turn.text.strip()
    text = [] if is_only_calls else [messages.TextPart(turn.text.strip() or "(empty)")]
    calls = [messages.ToolCallPart(call.name, _sendable(call), call.id) for call in turn.calls]
    return messages.ModelResponse([*text, *calls])
