"""Tell whether Codex will run a hook. It skips, without a word, one that is not trusted."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from memtend.core.text import digest
from memtend.hosts.codex.config import Config
from memtend.hosts.hooks_file import Installed

Trust = Literal["trusted", "untrusted", "modified", "disabled"]
_EVENT = "pre_tool_use"
_DEFAULTS = {"timeout": 600, "async": False}
_HASHED = ("type", "command", "timeout", "async", "statusMessage", "onFailure")


def hook_key(file: Path, hook: Installed) -> str:
    """Name a hook as config.toml does: by its file and its position there."""
    return f"{file}:{_EVENT}:{hook.group}:{hook.position}"


def hook_hash(hook: Installed) -> str:
    fields = _DEFAULTS | {key: hook.fields[key] for key in _HASHED if key in hook.fields}
    identity: dict[str, object] = {"event_name": _EVENT, "hooks": [fields]}
    if hook.matcher:
        identity["matcher"] = hook.matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{digest(text)}"


def trust_in(config: Config, file: Path, hook: Installed) -> Trust:
    state = _state_of(config, hook_key(file, hook))
    if state.get("enabled") is False:
        return "disabled"
    if "trusted_hash" not in state:
        return "untrusted"
    return "trusted" if state["trusted_hash"] == hook_hash(hook) else "modified"


def has_hooks_on(config: Config) -> bool:
    return config.get("features", "hooks") is not False


def _state_of(config: Config, key: str) -> Mapping[str, Any]:
    """Find a hook's table. Codex may know its home by a link."""
    states = config.get("hooks", "state")
    for known, state in states.items() if isinstance(states, Mapping) else ():
        folder, name = os.path.split(known)
        if os.path.join(os.path.realpath(folder), name) == key and isinstance(state, Mapping):
            return state
    return {}
