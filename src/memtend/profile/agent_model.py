"""Open a model for a profile, which may be the one that its agent uses."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import urlsplit

from memtend.core.errors import MemtendError
from memtend.models.chat import Model
from memtend.models.spec import Endpoint, open_model
from memtend.profile.config import Config, config_path, read_config
from memtend.profile.env_file import read_env
from memtend.profile.home import Profile

# Hermes's name for a provider: its address, and the variables that may hold its key.
_PROVIDERS = {
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "openai-api": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "alibaba": ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"),
    "deepinfra": ("https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY"),
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "huggingface": ("https://router.huggingface.co/v1", "HF_TOKEN"),
    "kimi-coding": ("https://api.moonshot.ai/v1", "KIMI_API_KEY", "KIMI_CODING_API_KEY"),
    "lmstudio": ("http://127.0.0.1:1234/v1", "LM_API_KEY"),
    "nvidia": ("https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY"),
    "ollama-cloud": ("https://ollama.com/v1", "OLLAMA_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "zai": ("https://api.z.ai/api/paas/v4", "GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"),
}
_OWN_SERVER = ("", "auto", "custom", "ollama", "vllm", "llamacpp")
_CHAT_MODES = ("", "chat_completions", "codex_responses")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_THROUGH_HERMES = (
    "A trim or a verify can call it through Hermes: put hermes on the PATH, or set "
    "MEMTEND_HERMES_PYTHON to its Python."
)
_OTHER_WAY = "Or name a model yourself, as --model openai:<name> with OPENAI_BASE_URL."


def open_text_model(spec: str, fake: Model, profile: Callable[[], Profile]) -> Model:
    """Open a model that is offered no tools. Only the spec `hermes` asks for the profile."""
    if spec.startswith("command:"):
        from memtend.models.command import command_model

        return command_model(spec.removeprefix("command:"))
    if spec == "hermes":
        from memtend.models.hermes import HermesModel
        from memtend.profile.hermes_python import find_hermes

        opened = profile()
        if hermes := find_hermes(opened):
            return HermesModel(hermes.python, hermes.source, opened.home)
    return open_model(spec, fake, lambda: agent_endpoint(profile()))


def model_key(job: str) -> str:
    """The setting that names the model of an unattended job."""
    return f"memtend.{job}_model"


def model_for(config: Config, job: str) -> str | None:
    return str(config.get(model_key(job)) or "").strip() or None


def agent_endpoint(profile: Profile) -> Endpoint:
    """Where the agent's model is, if it speaks OpenAI's chat protocol."""
    config, variables = read_config(profile), {**os.environ, **read_env(profile)}
    provider = _text(config, "model.provider").lower()
    own = _named_provider(config, provider) or config
    section = "model" if own is config else "entry"
    name = _text(config, "model.default", "model.model", "model")
    name = name or _text(own, "entry.default_model", "entry.model")
    url = _text(own, f"{section}.base_url", "entry.api", "entry.url").rstrip("/")
    if not name:
        raise _unusable(config, "names no model", "Choose one with: hermes model")
    is_known = own is not config or provider in _OWN_SERVER or provider in _PROVIDERS
    if not is_known or _text(own, f"{section}.api_mode").lower() not in _CHAT_MODES:
        problem = f"uses {provider or 'a protocol'}, which memtend cannot call by itself"
        raise _unusable(config, problem, _THROUGH_HERMES)
    usual, *key_names = _PROVIDERS.get(provider, ("",))
    if not url:
        prefix = key_names[0].partition("_")[0] if key_names else "CUSTOM"
        is_default = provider in ("", "auto") and variables.get("OPENROUTER_API_KEY")
        usual = _PROVIDERS["openrouter"][0] if is_default else usual
        url = variables.get(f"{prefix}_BASE_URL", "").rstrip("/") or usual
    if not (host := _host(url)):
        raise _unusable(config, "gives no http(s) address for its model", "Set model.base_url.")
    stated = _text(own, f"{section}.api_key")
    if missing := re.fullmatch(r"\$\{(\w+)\}", stated):
        raise _no_key(profile, missing[1])
    names = [_text(own, f"{section}.key_env"), *key_names, *_variables_for(host)]
    key = stated or next(filter(None, map(variables.get, names)), None)
    needed = next((known[1] for known in _PROVIDERS.values() if known[0] == url), None)
    if needed and not key and host not in _LOOPBACK:
        raise _no_key(profile, needed)
    return Endpoint(name, url, key)


def _named_provider(config: Config, provider: str) -> Config | None:
    """A server of the owner's under `providers` or `custom_providers`, as the section `entry`."""
    keyed, listed = config.get("providers"), config.get("custom_providers")
    entries = list(keyed.items()) if isinstance(keyed, Mapping) else []
    entries += [("", entry) for entry in listed] if isinstance(listed, list) else []
    for key, entry in entries:
        fields = Config(config.profile, {"entry": entry})
        names = {n.lower().replace(" ", "-") for n in (str(key), _text(fields, "entry.name")) if n}
        has_address = _text(fields, "entry.base_url", "entry.api", "entry.url")
        if has_address and provider.removeprefix("custom:").replace(" ", "-") in names:
            return fields
    return None


def _variables_for(host: str) -> Iterator[str]:
    """A key goes only to the host that it is for, or to a server on this machine."""
    if host in _LOOPBACK:
        yield "OPENAI_API_KEY"
    for url, *names in _PROVIDERS.values():
        if _host(url) == host and host not in _LOOPBACK:
            yield from names
    *_, vendor, _ = ["", "", *host.split(".")]
    claimed = {name for _, *names in _PROVIDERS.values() for name in names}
    if (name := f"{vendor.upper().replace('-', '_')}_API_KEY") not in claimed:
        yield name


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def _text(config: Config, *keys: str) -> str:
    values = (config.get(key) for key in keys)
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _no_key(profile: Profile, variable: str) -> MemtendError:
    return MemtendError(
        "ERR_CONFIG",
        f"The profile's model needs a key, and {variable} is not set.",
        f"Add it to {profile.home / '.env'}.",
    )


def _unusable(config: Config, problem: str, *ways_out: str) -> MemtendError:
    path = config_path(config.profile)
    return MemtendError("ERR_CONFIG", f"{path} {problem}.", *ways_out, _OTHER_WAY)
