"""Hermes's model providers: where each is, what it speaks, and which key is for which host."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit


class Provider(NamedTuple):
    url: str
    url_variable: str
    key_variables: tuple[str, ...]


def _at(url: str, prefix: str, *key_variables: str) -> Provider:
    """Its variables are PREFIX_BASE_URL and, unless others are named, PREFIX_API_KEY."""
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
    """Empty, unless it is an http(s) address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def provider_at(url: str) -> str | None:
    """The provider whose host this is. This machine is nobody's."""
    host = host_of(url)
    names = (name for name, provider in PROVIDERS.items() if host_of(provider.url) == host)
    return None if host in LOOPBACK else next(names, None)


def is_anothers(url: str, provider: str) -> bool:
    """Whether this is another company's address, as is left behind by a change of provider."""
    owner = provider_at(url)
    return owner is not None and owner.partition("-")[0] != provider.partition("-")[0]


def speaks_anthropic(url: str) -> bool:
    """Whether Hermes takes this address for one of Anthropic's protocol."""
    is_marked = url.removesuffix("/v1").endswith("/anthropic") or url.startswith(KIMI_CODE)
    return is_marked or provider_at(url) == "anthropic"


def key_variables(provider: str, url: str) -> Iterator[str]:
    """The variables whose key may go to this address, best first."""
    host = host_of(url)
    if provider in PROVIDERS and not is_anothers(url, provider):
        yield from PROVIDERS[provider].key_variables
    if owner := provider_at(url):
        yield from PROVIDERS[owner].key_variables
        return
    # Outside the table, a key is named after the provider or after the host's domain.
    *_, domain, _ = ["", "", *host.split(".")]
    words = [] if provider in PROVIDERS or provider in OWN_SERVER else [provider]
    words += [domain] if len(domain) > len("co") else []  # as in example.co.uk
    claimed = {name for known in PROVIDERS.values() for name in known.key_variables}
    names = (f"{word.upper().replace('-', '_')}_API_KEY" for word in words)
    yield from (name for name in names if name not in claimed)
    if host in LOOPBACK:
        yield "OPENAI_API_KEY"
