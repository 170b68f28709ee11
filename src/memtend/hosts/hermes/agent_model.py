"""Work out from config.yaml and .env how to call the model that Hermes uses."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from memtend.core.errors import MemtendError
from memtend.hosts.hermes.config import Config, read_config
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env
from memtend.models.spec import Bedrock, Endpoint, Server

# By the first word of `api_mode`. A server of OpenAI's Responses protocol speaks chat too.
_PROTOCOLS: dict[str, Literal["openai", "anthropic"]] = {
    "anthropic": "anthropic",
    "messages": "anthropic",
    "chat": "openai",
    "chatcompletions": "openai",
    "openai": "openai",
    "responses": "openai",
    "codex": "openai",
}
_THROUGH_HERMES = (
    "A trim or a verify can call it through Hermes: put hermes on the PATH, or set "
    "MEMTEND_HERMES_PYTHON to its Python."
)
_THROUGH_PROXY = (
    "Hermes can serve this login: run hermes proxy start --provider {}, set "
    "OPENAI_BASE_URL=http://127.0.0.1:8645/v1, and use --model openai:<name>."
)
_OTHER_WAY = "Or name a model yourself, as --model openai:<name> with OPENAI_BASE_URL."


class Provider(NamedTuple):
    url: str
    url_variable: str
    key_variables: tuple[str, ...]


def _at(url: str, prefix: str, *key_variables: str) -> Provider:
    """Make a provider whose variables are PREFIX_BASE_URL and, by default, PREFIX_API_KEY."""
    return Provider(url, f"{prefix}_BASE_URL", key_variables or (f"{prefix}_API_KEY",))


PROVIDERS = {
    "ai-gateway": _at("https://ai-gateway.vercel.sh/v1", "AI_GATEWAY"),
    "alibaba": _at("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE"),
    "alibaba-cn": _at(
        "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_CN", "DASHSCOPE_API_KEY"
    ),
    "alibaba-coding-plan": _at(
        "https://coding-intl.dashscope.aliyuncs.com/v1",
        "ALIBABA_CODING_PLAN",
        "ALIBABA_CODING_PLAN_API_KEY",
        "DASHSCOPE_API_KEY",
    ),
    "anthropic": _at(
        "https://api.anthropic.com", "ANTHROPIC", "ANTHROPIC_API_KEY", "ANTHROPIC_TOKEN"
    ),
    "arcee": _at("https://api.arcee.ai/api/v1", "ARCEE", "ARCEEAI_API_KEY"),
    "deepinfra": _at("https://api.deepinfra.com/v1/openai", "DEEPINFRA"),
    "deepseek": _at("https://api.deepseek.com/v1", "DEEPSEEK"),
    "fireworks": _at("https://api.fireworks.ai/inference/v1", "FIREWORKS"),
    "gemini": _at(
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI",
        "GOOGLE_API_KEY",
        "GEMINI_API_KEY",
    ),
    "gmi": _at("https://api.gmi-serving.com/v1", "GMI"),
    "huggingface": _at("https://router.huggingface.co/v1", "HF", "HF_TOKEN"),
    "kilocode": _at("https://api.kilo.ai/api/gateway", "KILOCODE"),
    "kimi-coding": _at("https://api.moonshot.ai/v1", "KIMI", "KIMI_API_KEY", "KIMI_CODING_API_KEY"),
    "lmstudio": _at("http://127.0.0.1:1234/v1", "LM"),
    "minimax": _at("https://api.minimax.io/anthropic", "MINIMAX"),
    "minimax-cn": _at("https://api.minimaxi.com/anthropic", "MINIMAX_CN"),
    "nebius-token-factory": _at(
        "https://api.tokenfactory.nebius.com/v1",
        "NEBIUS",
        "NEBIUS_API_KEY",
        "NEBIUS_TOKEN_FACTORY_API_KEY",
    ),
    "novita": _at("https://api.novita.ai/openai/v1", "NOVITA"),
    "nvidia": _at("https://integrate.api.nvidia.com/v1", "NVIDIA"),
    "ollama-cloud": _at("https://ollama.com/v1", "OLLAMA"),
    "openai-api": _at("https://api.openai.com/v1", "OPENAI"),
    "openrouter": _at("https://openrouter.ai/api/v1", "OPENROUTER"),
    "stepfun": _at("https://api.stepfun.ai/step_plan/v1", "STEPFUN"),
    "upstage": _at("https://api.upstage.ai/v1", "UPSTAGE"),
    "xai": _at("https://api.x.ai/v1", "XAI"),
    "xiaomi": _at("https://api.xiaomimimo.com/v1", "XIAOMI"),
    "zai": _at("https://api.z.ai/api/paas/v4", "GLM", "GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"),
}
ALIASES = {
    "openai": "openai-api",
    "claude": "anthropic",
    "google": "gemini",
    **dict.fromkeys(("aws", "aws-bedrock", "amazon", "amazon-bedrock"), "bedrock"),
}
OWN_SERVER = ("", "auto", "custom", "local", "ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp")
WITH_LOGIN = (
    *("nous", "openai-codex", "copilot", "copilot-acp"),
    *("qwen-oauth", "xai-oauth", "minimax-oauth"),
)
LOOPBACK = ("localhost", "127.0.0.1", "::1")
KIMI_CODE = "https://api.kimi.com/coding"


def host_of(url: str) -> str:
    """Give the host name of an http(s) address, and of anything else an empty one."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def provider_at(url: str) -> str | None:
    """Find the provider whose host this is. This machine is nobody's."""
    host = host_of(url)
    names = (name for name, provider in PROVIDERS.items() if host_of(provider.url) == host)
    return None if host in LOOPBACK else next(names, None)


def is_anothers(url: str, provider: str) -> bool:
    """Tell whether this is another company's address, as a change of provider leaves behind."""
    owner = provider_at(url)
    return owner is not None and owner.partition("-")[0] != provider.partition("-")[0]


def speaks_anthropic(url: str) -> bool:
    """Tell whether Hermes takes this address for one of Anthropic's protocol."""
    is_marked = url.removesuffix("/v1").endswith("/anthropic") or url.startswith(KIMI_CODE)
    return is_marked or provider_at(url) == "anthropic"


def key_variables(provider: str, url: str) -> Iterator[str]:
    """List the variables whose key may go to this address, best first."""
    host = host_of(url)
    if provider in PROVIDERS and not is_anothers(url, provider):
        yield from PROVIDERS[provider].key_variables
    if owner := provider_at(url):
        yield from PROVIDERS[owner].key_variables
        return
    # Outside the table, a key is named after the provider or after the host's domain.
    domain = host.rpartition(".")[0].rpartition(".")[2]
    words = [] if provider in PROVIDERS or provider in OWN_SERVER else [provider]
    words += [domain] if len(domain) > len("co") else []  # as in example.co.uk
    claimed = {name for known in PROVIDERS.values() for name in known.key_variables}
    names = (f"{word.upper().replace('-', '_')}_API_KEY" for word in words)
    yield from (name for name in names if name not in claimed)
    if host in LOOPBACK:
        yield "OPENAI_API_KEY"


def agent_endpoint(host: Host) -> Endpoint:
    """Find where the agent's model is, what it speaks, and the key that is for it."""
    config, variables = read_config(host), {**os.environ, **read_env(host)}
    provider = _text(config, "model.provider").lower()
    entry = _named_provider(config, provider)
    provider = ALIASES.get(provider, provider)
    if entry and provider not in PROVIDERS:
        provider = "custom"
    entry = entry or replace(config, values={"entry": config.get("model")})
    name = _text(config, "model.default", "model.model", "model")
    name = name or _text(entry, "entry.default_model", "entry.model")
    if not name:
        raise _unusable(config, "names no model", "Choose one with: hermes model")
    if provider == "bedrock" or _mode(entry).startswith("bedrock"):
        aws = {key: value for key, value in variables.items() if key.startswith("AWS_") and value}
        region = aws.get("AWS_REGION") or aws.get("AWS_DEFAULT_REGION")
        return Bedrock(name, _text(config, "bedrock.region") or region, aws)
    if provider in WITH_LOGIN and not _text(entry, "entry.api_key", "entry.key_env"):
        raise _needs_login(config, provider)
    url = _address(entry, provider, variables)
    key = _key(entry, provider, url, variables)
    owner = provider_at(url)
    if key and key.startswith("sk-ant-oat") and "anthropic" in (provider, owner):
        raise _needs_login(config, "anthropic")
    if key and key.startswith("sk-kimi-") and owner == "kimi-coding":
        return Server(name, KIMI_CODE, key, "anthropic")
    if owner == "gemini" and not url.endswith("/openai"):
        url += "/openai"  # Hermes speaks Gemini's own protocol, and this is its chat twin
    return Server(name, url, key, _protocol(entry, provider, url))


def _address(entry: Config, provider: str, variables: Mapping[str, str]) -> str:
    url = _text(entry, "entry.base_url", "entry.api", "entry.url").rstrip("/")
    is_left_over = is_anothers(url, provider) and not speaks_anthropic(url)
    if provider == "anthropic" and is_left_over:
        url = ""  # Hermes passes it over too
    if known := PROVIDERS.get(provider):
        url = url or variables.get(known.url_variable) or known.url
    elif provider in OWN_SERVER:
        url = url or variables.get("CUSTOM_BASE_URL", "")
        if not url and provider in ("", "auto") and variables.get("OPENROUTER_API_KEY"):
            url = PROVIDERS["openrouter"].url
    elif not url:
        problem = f"uses {provider}, whose address memtend does not know"
        raise _unusable(entry, problem, "Set model.base_url and model.key_env.", _THROUGH_HERMES)
    if not host_of(url):
        raise _unusable(entry, "gives no http(s) address for its model", "Set model.base_url.")
    return url.rstrip("/")


def _key(entry: Config, provider: str, url: str, variables: Mapping[str, str]) -> str | None:
    stated = _text(entry, "entry.api_key")
    if missing := re.fullmatch(r"\$\{(?:env:)?(\w+)\}", stated):
        raise _no_key(entry.host, missing[1])
    names = list(filter(None, [_text(entry, "entry.key_env"), *key_variables(provider, url)]))
    key = stated or next(filter(None, map(variables.get, names)), None)
    if key or host_of(url) in LOOPBACK:
        return key
    if provider_at(url):
        raise _no_key(entry.host, names[0])
    if provider not in PROVIDERS and provider not in OWN_SERVER:
        problem = f"uses {provider}, for which memtend finds no key"
        raise _unusable(entry, problem, "Name its variable in model.key_env.", _THROUGH_HERMES)
    return None


def _protocol(entry: Config, provider: str, url: str) -> Literal["openai", "anthropic"]:
    if provider == "anthropic":
        return "anthropic"
    if not (mode := _mode(entry)):
        return "anthropic" if speaks_anthropic(url) else "openai"
    protocol = _PROTOCOLS.get(re.split("[-_]", mode)[0])
    if protocol is None or mode == "codex_app_server":
        problem = f"uses the protocol {mode}, which memtend cannot call by itself"
        raise _unusable(entry, problem, _THROUGH_HERMES)
    return protocol


def _mode(entry: Config) -> str:
    return _text(entry, "entry.api_mode", "entry.transport").lower()


def _named_provider(config: Config, provider: str) -> Config | None:
    """Find a server under `providers` or `custom_providers`. Give it as the section `entry`."""
    keyed, listed = config.get("providers"), config.get("custom_providers")
    entries = list(keyed.items()) if isinstance(keyed, Mapping) else []
    entries += [("", entry) for entry in listed] if isinstance(listed, list) else []
    for key, entry in entries:
        fields = replace(config, values={"entry": entry})
        names = {n.lower().replace(" ", "-") for n in (str(key), _text(fields, "entry.name")) if n}
        has_address = _text(fields, "entry.base_url", "entry.api", "entry.url")
        if has_address and provider.removeprefix("custom:").replace(" ", "-") in names:
            return fields
    return None


def _text(config: Config, *keys: str) -> str:
    values = (config.get(key) for key in keys)
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _no_key(host: Host, variable: str) -> MemtendError:
    return MemtendError(
        "ERR_CONFIG",
        f"The profile's model needs a key, and {variable} is not set.",
        f"Add it to {host.home / '.env'}.",
    )


def _needs_login(config: Config, provider: str) -> MemtendError:
    ways_out = ["Choose a provider that takes an API key, with: hermes model", _THROUGH_HERMES]
    if provider in ("nous", "xai-oauth"):
        ways_out.insert(0, _THROUGH_PROXY.format(provider.removesuffix("-oauth")))
    problem = f"uses a browser login to {provider}, which memtend cannot call by itself"
    return _unusable(config, problem, *ways_out)


def _unusable(config: Config, problem: str, *ways_out: str) -> MemtendError:
    return MemtendError("ERR_CONFIG", f"{config.path} {problem}.", *ways_out, _OTHER_WAY)
