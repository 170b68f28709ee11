"""Turn a `--model` value and the environment into a model."""

import os
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from memtend.core.errors import MemtendError, needs_extra
from memtend.models.chat import Model, Redact, redacting

_FORMS = (
    "Use openai:<name>, proxy:<name>, bedrock:<id>, command:<program>, "
    "hermes, claude, openclaw or fake."
)

AGENT_PROGRAMS = ("claude", "openclaw")
"""The agents whose own program can be asked one question, as `claude` or `claude:<model>`."""

NONE = "none"
"""Asks for no model, where one would be the default."""


class Server(NamedTuple):
    model: str
    base_url: str
    key: str | None
    protocol: Literal["openai", "anthropic"] = "openai"


class Bedrock(NamedTuple):
    model: str
    region: str | None
    variables: Mapping[str, str]
    """AWS's settings, beyond those in the environment."""


Endpoint = Server | Bedrock


def open_model(spec: str, fake: Model, hermes: Callable[[], Endpoint], redact: Redact) -> Model:
    """Open a model that can call tools.

    Only the workflow knows a sensible scripted answer, and which host's agent is meant.
    """
    if spec == "fake":
        return redacting(fake, redact)
    endpoint = hermes() if spec == "hermes" else _endpoint(spec)
    try:
        return redacting(_client(endpoint), redact)
    except ImportError as error:
        raise needs_extra("models", error.name) from error


def _endpoint(spec: str) -> Endpoint:
    provider, _, name = spec.partition(":")
    if provider in ("command", *AGENT_PROGRAMS):
        source = "a command" if provider == "command" else provider
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"This needs a model that calls tools, and {source} gives only text.",
            "Use openai:<name>, proxy:<name>, bedrock:<id> or hermes.",
        )
    if provider not in ("openai", "proxy", "bedrock") or not name.strip():
        raise MemtendError("ERR_INVALID_FLAG", f"{spec!r} is not a model.", _FORMS)
    if provider == "bedrock":
        return Bedrock(name, _variable("AWS_REGION") or "us-east-1", {})
    if provider == "proxy":
        url = _url("MEMHTML_LLM_BASE_URL", "proxy: needs MEMHTML_LLM_BASE_URL") + "/v1"
        return Server(_proxy_name(name), url, _variable("MEMHTML_LLM_API_KEY"))
    key = _variable("OPENAI_API_KEY")
    if key and not _variable("OPENAI_BASE_URL"):
        return Server(name, "https://api.openai.com/v1", key)
    url = _url("OPENAI_BASE_URL", "openai: needs OPENAI_API_KEY or OPENAI_BASE_URL")
    return Server(name, url, key)


def _client(endpoint: Endpoint) -> Model:
    if isinstance(endpoint, Bedrock):
        from memtend.models.protocols.bedrock_converse import converse_model

        return converse_model(*endpoint)
    if endpoint.protocol == "anthropic":
        from memtend.models.protocols.anthropic_messages import messages_model

        return messages_model(endpoint.model, endpoint.base_url, endpoint.key)
    from memtend.models.protocols.openai_chat import chat_model

    return chat_model(endpoint.model, endpoint.base_url, endpoint.key)


def model_name(spec: str) -> str:
    """Give the spec to show or store: without a command's arguments, which may hold a key."""
    if not spec.startswith("command:"):
        return spec
    program, *_ = spec.removeprefix("command:").split() or [""]
    return "command:" + program.partition("=")[0].strip("'\"")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _url(variable: str, if_missing: str) -> str:
    url = _variable(variable).rstrip("/")
    if not url.startswith(("http://", "https://")):
        problem = f"{variable} is not an http(s) address" if url else if_missing
        raise MemtendError("ERR_INVALID_FLAG", f"{problem}.", "Set it, or leave out --model.")
    return url


def _proxy_name(name: str) -> str:
    """Name a model as memhtml does: a mapped name is sent as it is, any other gets the prefix."""
    mapped: dict[str, str] = {}
    for pair in filter(str.strip, _variable("MEMHTML_LLM_MODEL_MAP").split(",")):
        source, _, target = (part.strip() for part in pair.partition("="))
        if not source or not target or source in mapped:
            raise MemtendError(
                "ERR_INVALID_FLAG",
                f"MEMHTML_LLM_MODEL_MAP has a malformed or repeated entry: {pair.strip()!r}.",
                "Write it as from=to,from=to.",
            )
        mapped[source] = target
    prefix = _variable("MEMHTML_LLM_MODEL_PREFIX") or "bedrock/"
    return mapped.get(name) or ("" if prefix.lower() == "none" else prefix) + name
