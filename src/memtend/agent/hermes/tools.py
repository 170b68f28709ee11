"""The MCP tools that the plugin offers too, as a plain Hermes has no MCP client."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memtend.agent.mcp.toolbox import TOOLS, Grant, Toolbox
from memtend.hosts.hermes.memory_file import STORES

# Hermes has tools of its own for reading skills, and for every write.
_OFFERED = (
    *("recall", "memory_read", "memory_audit", "trim_propose", "trim_show"),
    *("pending_status", "skill_run", "skill_check", "skill_combine"),
)
_IN_HERMES = {"skill_load": "skill_view", "skill_patch": "skill_manage"}


def definitions() -> list[dict[str, Any]]:
    return [
        {"name": tool.name, "description": tool.description, "parameters": tool.schema_for(STORES)}
        for tool in (TOOLS[name] for name in _OFFERED)
    ]


def call_tool(home: Path | None, repo: Path | None, name: str, arguments: Mapping[str, Any]) -> str:
    toolbox = Toolbox(home, repo, Grant(frozenset(_OFFERED), is_read_only=False))
    text, is_error = toolbox.call(name, arguments)
    for ours, theirs in _IN_HERMES.items() if is_error else ():
        text = text.replace(ours, theirs)
    return text
