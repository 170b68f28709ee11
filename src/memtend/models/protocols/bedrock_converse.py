"""Speak Amazon Bedrock's Converse protocol."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import boto3
from pydantic_ai.models import Model as Backend
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockModelProfile, BedrockProvider

from memtend.models.chat import Model, call_seconds
from memtend.models.remote import remote_model

# pydantic-ai tells by the model's name, which an inference profile's ARN does not show.
_SIGNED_THINKING_GOES_BACK = BedrockModelProfile(bedrock_send_back_thinking_parts=True)


def converse_model(model_id: str, region: str | None, variables: Mapping[str, str]) -> Model:
    """Open a model. `variables` are AWS's settings beyond the environment, which boto3 reads."""
    aws_profile = variables.get("AWS_PROFILE")
    address = variables.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME") or variables.get("AWS_ENDPOINT_URL")
    credentials: dict[str, Any] = {
        "api_key": variables.get("AWS_BEARER_TOKEN_BEDROCK"),  # it wins over the rest
        "aws_access_key_id": variables.get("AWS_ACCESS_KEY_ID"),
        "aws_secret_access_key": variables.get("AWS_SECRET_ACCESS_KEY"),
        "aws_session_token": variables.get("AWS_SESSION_TOKEN"),
    }

    @asynccontextmanager
    async def connect() -> AsyncIterator[Backend]:
        chosen = region or boto3.Session(profile_name=aws_profile).region_name
        provider = BedrockProvider(
            **credentials,
            profile_name=aws_profile,
            base_url=address,
            region_name=chosen or "us-east-1",
            aws_read_timeout=max(1, call_seconds()),
        )
        yield BedrockConverseModel(model_id, provider=provider, profile=_SIGNED_THINKING_GOES_BACK)

    return remote_model(model_id, connect)
