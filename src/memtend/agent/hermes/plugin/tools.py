"""The agent's tools, as the install described them. None changes memory or a skill."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from . import link

# Not "memtend": Hermes would take that for the MCP server's toolset, and hide its tools.
_TOOLSET = "memtend-plugin"
PROMPT = (
    "Your memory is kept short, and what has left it is not lost: the recall tool finds it. Look "
    "there before you say that you do not know something that the user may once have told you. "
    "If recall is not in your list of tools, use it through tool_describe and tool_call."
)
_names: set[str] = set()


def register(ctx: Any) -> None:
    for schema in json.loads(Path(__file__).with_name("tools.json").read_bytes())["tools"]:
        name = schema["name"]
        ctx.register_tool(name, _TOOLSET, schema, partial(_call, name))
        _names.add(name)


def is_ours(tool: str) -> bool:
    return tool in _names or tool.startswith("mcp__memtend__")


def _call(name: str, arguments: dict[str, Any], **_: Any) -> str:
    try:
        return str(link.ask("tool", name=name, arguments=arguments)["text"])
    except link.FaultError as error:
        return json.dumps({"error": f"memtend did not answer. {error}"})
