"""Speak Anthropic's protocol, which MiniMax, Kimi and some gateways speak too."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient, omit
from pydantic_ai.messages import ModelResponse, ThinkingPart
from pydantic_ai.models import Model as Backend
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from memtend.models.chat import Model
from memtend.models.remote import remote_model


def messages_model(name: str, base_url: str, key: str | None) -> Model:
    @asynccontextmanager
    async def connect() -> AsyncIterator[Backend]:
        async with AsyncAnthropic(
            base_url=base_url.removesuffix("/v1"),  # the client adds it
            api_key=key or "none",  # or the client would look for one, whatever the host
            default_headers=_headers(base_url, key),
            # A redirect would take X-Api-Key along to another host.
            http_client=DefaultAsyncHttpxClient(follow_redirects=False),
        ) as client:
            yield _VerbatimModel(name, provider=AnthropicProvider(anthropic_client=client))

    return remote_model(name, connect)


def _headers(base_url: str, key: str | None) -> dict[str, Any]:
    # The client adds these to every request. They are meant for another program's gateway.
    lines = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    headers: dict[str, Any] = {line.partition(":")[0].strip(): omit for line in lines}
    if not key:
        return headers | {"Authorization": omit, "X-Api-Key": omit}
    headers["Authorization"] = f"Bearer {key}"
    if urlsplit(base_url).hostname != "api.anthropic.com":
        headers["X-Api-Key"] = key  # other servers read one header or the other
    return headers


class _VerbatimModel(AnthropicModel):
    """Sends unsigned thinking back as thinking, where pydantic-ai would make it text."""

    def _map_thinking_part(
        self,
        message: ModelResponse,
        part: ThinkingPart,
        assistant_content_params: list[Any],
        carried_thinking_params: list[Any],
    ) -> None:
        if part.signature:
            super()._map_thinking_part(
                message, part, assistant_content_params, carried_thinking_params
            )
        else:
            signature = {} if part.signature is None else {"signature": ""}
            block = {"type": "thinking", "thinking": part.content, **signature}
            assistant_content_params.append(block)
