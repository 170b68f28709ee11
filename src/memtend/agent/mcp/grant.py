"""Which tools an agent is given: the value of --tools."""

from typing import NamedTuple

from memtend.agent.mcp import memory_tools, skill_tools
from memtend.core.errors import MemtendError

READING = {tool.name for tool in (*memory_tools.READING, *skill_tools.READING)}
TOOLS = {
    tool.name: tool
    for tool in (
        *memory_tools.READING,
        *memory_tools.WRITING,
        *skill_tools.READING,
        *skill_tools.RUNNING,
        *skill_tools.WRITING,
    )
}
RUN = skill_tools.skill_run.name
"""Whoever has this one also has each runnable skill as a tool."""
SETS = {
    "all": set(TOOLS),
    "self-heal": {"skill_load", "skill_search", "skill_patch", "skill_edit"},
    "read-only": {*READING, RUN},
}


class Grant(NamedTuple):
    names: frozenset[str]
    is_read_only: bool
    """A run may only GET and count, and a search of the corpus keeps no index."""


def parse_grant(text: str) -> Grant:
    words = {word.strip().lower() for word in text.split(",")}
    if unknown := words - SETS.keys() - TOOLS.keys():
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"There is no set or tool {min(unknown)[:64]!r}.",
            f"The sets are {', '.join(SETS)}.",
            f"The tools are {', '.join(TOOLS)}.",
        )
    names = frozenset(name for word in words for name in SETS.get(word, {word}))
    return Grant(names, "read-only" in words and not words & {"all", RUN})
