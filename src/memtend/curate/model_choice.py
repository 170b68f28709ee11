"""Which model curates, by memhtml's rules."""

import os
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.hosts.find import locate
from memtend.hosts.hermes.agent_model import open_tool_model
from memtend.models.chat import Model

_PROXY_DEFAULT = "proxy:global.anthropic.claude-opus-5"


def chosen_model(flag: str | None) -> str:
    has_proxy = os.environ.get("MEMHTML_LLM_BASE_URL", "").strip()
    default = os.environ.get("MEMHTML_CURATOR_MODEL", "").strip() or (has_proxy and _PROXY_DEFAULT)
    if flag is None and not default:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "No model is named.",
            "Add --model fake, which needs no key, or bedrock:<id>, proxy:<name> or openai:<name>.",
            "MEMHTML_CURATOR_MODEL sets a default.",
        )
    return default if flag is None else flag.strip()


def open_curator(name: str, fake: Model, home: Path | None) -> Model:
    return open_tool_model(name, fake, lambda: locate(home, may_be_empty=True))
