"""The agent's tools. Neither changes memory or a skill."""

import json
from functools import partial
from typing import Any

from . import link

# Each tool's name: what memtend is asked, its description, and its parameters.
_TOOLS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "recall": (
        "recall",
        "Search what was trimmed, removed or overwritten in your memory and skills. "
        "Use it before you say that you do not remember something.",
        {
            "properties": {"query": {"type": "string", "description": "Words to look for."}},
            "required": ["query"],
        },
    ),
    "memory_trim": (
        "trim",
        "Propose a verdict for every memory entry, for the user to answer. Changes no entry. "
        "Read the memory-trim skill first.",
        {"properties": {"force": {"type": "boolean", "description": "The user asked for it."}}},
    ),
}


def register(ctx: Any) -> None:
    for name, (question, description, parameters) in _TOOLS.items():
        schema = {
            "name": name,
            "description": description,
            "parameters": {"type": "object", **parameters},
        }
        handler = partial(_call, question, list(parameters["properties"]))
        ctx.register_tool(name, "memtend", schema, handler, description=description)


def _call(question: str, known: list[str], args: dict[str, Any], **_: Any) -> str:
    given = {name: args[name] for name in known if args.get(name) is not None}
    try:
        return json.dumps(link.ask(question, **given), ensure_ascii=False)
    except link.FaultError as error:
        return json.dumps({"error": str(error)})
