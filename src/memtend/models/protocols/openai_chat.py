"""Speak OpenAI's chat protocol, as most servers do."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

from openai import AsyncOpenAI, omit
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model as Backend
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from memtend.models.chat import Model
from memtend.models.remote import remote_model

_REASONING = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
_VERBATIM = "verbatim"


def chat_model(name: str, base_url: str, key: str | None) -> Model:
    @asynccontextmanager
    async def connect() -> AsyncIterator[Backend]:
        # The key is always given, or the client would send OPENAI_API_KEY to a proxy.
        async with AsyncOpenAI(base_url=base_url, api_key=key or "none") as client:
            headers: dict[str, Any] = {} if key else {"Authorization": omit}
            provider = OpenAIProvider(openai_client=client)
            yield _VerbatimModel(name, provider=provider, settings={"extra_headers": headers})

    return remote_model(name, connect)


class _VerbatimModel(OpenAIChatModel):
    """Sends a turn's text, reasoning and arguments back as they came.

    pydantic-ai does so for each call's `extra_content`. But it keeps only one field of reasoning,
    drops an empty one, which DeepSeek insists on, and lays out `<think>` tags and JSON anew.
    """

    def _process_provider_details(self, response: ChatCompletion) -> dict[str, Any]:
        message = response.choices[0].message
        extra = message.model_extra or {}
        fields = {name: extra[name] for name in _REASONING if extra.get(name) is not None}
        if message.content and message.content.strip():
            fields["content"] = message.content
        return {**(super()._process_provider_details(response) or {}), _VERBATIM: fields}

    def _map_model_response(self, message: ModelResponse) -> ChatCompletionMessageParam:
        mapped: dict[str, Any] = dict(super()._map_model_response(message) or {})
        for sent, call in zip(mapped.get("tool_calls", ()), message.tool_calls, strict=True):
            if isinstance(call.args, str):
                sent["function"]["arguments"] = call.args
        fields = (message.provider_details or {}).get(_VERBATIM, {})
        return cast(ChatCompletionMessageParam, mapped | fields)
