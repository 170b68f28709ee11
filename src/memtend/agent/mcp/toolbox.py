"""The tools that an agent is granted, those that it has right now, and calls to them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memtend.agent.mcp import memory_tools, skill_tools
from memtend.agent.mcp.replies import error_reply, render
from memtend.agent.mcp.skill_schema import tool_schema
from memtend.agent.mcp.tool import Listed, Reply
from memtend.client import Client
from memtend.client import records as r
from memtend.client.memory import safe_label
from memtend.core import clock
from memtend.core.actor import acting
from memtend.core.errors import MemtendError, explained
from memtend.core.text import digest, printable

READING = {tool.name for tool in (*memory_tools.READING, *skill_tools.READING)}
_OF_SKILLS = (*skill_tools.READING, *skill_tools.RUNNING, *skill_tools.WRITING)
TOOLS = {tool.name: tool for tool in (*memory_tools.READING, *memory_tools.WRITING, *_OF_SKILLS)}
RUN = skill_tools.skill_run.name
"""Whoever has this one also has each runnable skill as a tool."""
SETS = {
    "all": set(TOOLS),
    "self-heal": {"skill_load", "skill_search", "skill_patch", "skill_edit"},
    "read-only": {*READING, RUN},
}
_OF_THE_CORPUS = {memory_tools.corpus_search.name, memory_tools.corpus_read.name}
_BEHIND_THE_SWITCH = {tool.name for tool in (*skill_tools.READING, *skill_tools.WRITING)}
_NEED_NO_HOST = {*_OF_THE_CORPUS, memory_tools.recall.name}
_NEED_A_GATE = {"memory_write", *(tool.name for tool in skill_tools.WRITING)} - {"skill_combine"}
"""They are calls to Hermes's own tools. A merge waits in a queue that every agent has."""
_NAME_CHARS = 50  # providers allow 64, and clients put mcp__memtend__ in front
_DESCRIPTION_CHARS = 300
_RULES_CHARS = 600


class Answer(NamedTuple):
    text: str
    is_error: bool


class Grant(NamedTuple):
    names: frozenset[str]
    is_read_only: bool
    """A run may only GET and count, and a search of the corpus keeps no index."""


def parse_grant(text: str) -> Grant:
    """Read the value of --tools."""
    words = {word.strip().lower() for word in text.split(",")}
    if unknown := words - SETS.keys() - TOOLS.keys():
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"There is no set or tool {safe_label(min(unknown))!r}.",
            f"The sets are {', '.join(SETS)}.",
            f"The tools are {', '.join(TOOLS)}.",
        )
    names = frozenset(name for word in words for name in SETS.get(word, {word}))
    return Grant(names, "read-only" in words and not words & {"all", RUN})


class Toolbox:
    """Nothing is kept between calls."""

    def __init__(
        self,
        home: Path | None,
        repo: Path | None,
        grant: Grant,
        skew: timedelta = timedelta(),
        agent: str | None = None,
        project: Path | None = None,
    ) -> None:
        client = Client(home, repo, agent, may_be_empty=True, project=project)
        client = replace(client, is_read_only=grant.is_read_only)
        # Fixed here: switching Hermes's active profile must not move a running agent to another.
        host = client.stores.host
        home, project = (host.location, host.project) if host else (None, None)
        self._base = replace(client, home=home, project=project)
        self._grant, self._skew = grant, skew

    @property
    def has_project(self) -> bool:
        return self._base.project is not None

    def listing(self) -> list[Listed]:
        client = self._client()
        host, corpus = client.stores
        names = set(self._grant.names) - (set() if corpus else _OF_THE_CORPUS)
        is_admitted, offers = client.skills.offers() if host else (False, ())
        if host is None:
            names &= _NEED_NO_HOST
        elif not is_admitted:
            names -= _BEHIND_THE_SWITCH
        if host:
            names -= _unfit(client)
        reading = READING | ({RUN} if self._grant.is_read_only else set())
        documents = list(host.documents) if host else []
        is_lower = not (host and host.project)
        listed = [
            Listed(
                name,
                tool.description,
                tool.schema_for(documents, is_lower=is_lower),
                name in reading,
            )
            for name, tool in TOOLS.items()
            if name in names
        ]
        if RUN in names:
            redactor = client.redactor()
            listed += (_as_tool(offer, redactor) for offer in offers)
        return listed

    def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        try:
            client = self._client()
            host, corpus = client.stores
            if name in self._grant.names and name in _OF_THE_CORPUS and not corpus:
                raise _missing("corpus", "--repo")
            if name in self._grant.names - _NEED_NO_HOST and not host:
                raise _missing("profile", "--home")
            if name in self._grant.names and host and name in _unfit(client):
                problem = f"{name} cannot be used with {host.title}."
                raise MemtendError(
                    "ERR_NOT_FOUND", problem, "List the tools again, and use one of those."
                )
            with acting("mcp"):
                reply = self._reply(client, name, arguments)
            return Answer(render(reply, client), False)
        except Exception as error:  # the model is owed an answer, and the server lives on
            return self.refusal(error)

    def refusal(self, error: Exception) -> Answer:
        return Answer(render(error_reply(explained(error), self._base), self._base), True)

    def _reply(self, client: Client, name: str, arguments: Mapping[str, Any]) -> Reply:
        """Call a tool. The agent's list may be old, so the client decides what is refused."""
        if name in self._grant.names:
            return TOOLS[name](client, arguments)
        if name not in TOOLS and RUN in self._grant.names and client.stores.host:
            for offer in replace(client, is_read_only=False).skills.offers()[1]:
                if _tool_name(offer.name) == name:
                    return TOOLS[RUN](client, {"name": offer.name, "args": dict(arguments)})
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"You have no tool {safe_label(name)!r}: "
            "it is not granted to you, or is no approved skill.",
            "List the tools again, and use one of those.",
        )

    def _client(self) -> Client:
        return replace(self._base, as_of=clock.now() + self._skew)


def _unfit(client: Client) -> set[str]:
    """Name the tools that cannot work with this agent."""
    host, names = client.host, set[str]()
    if host.staging is None:
        names |= _NEED_A_GATE
    if not (host.holding or client.has_skills):
        names.add(memory_tools.pending_status.name)
    if not client.has_skills:
        names |= {tool.name for tool in _OF_SKILLS}
    elif host.library.usage_file is None:
        names.add(skill_tools.skill_report.name)
    return names


def _as_tool(offer: "r.Offer", redactor: "r.Redactor") -> Listed:
    def shown(text: str) -> str:
        return " ".join(redactor.text(printable(text)).split())

    schema, left_out = tool_schema(redactor.data(offer.parameters))
    description = shown(offer.description)[:_DESCRIPTION_CHARS]
    if left_out:
        rules = shown(msgspec.json.encode(left_out).decode())
        if len(rules) > _RULES_CHARS:
            rules = "the schema that skill_load shows"
        description += f" The arguments must also fit {rules}."
    return Listed(_tool_name(offer.name), description, schema, False)


def _tool_name(skill: str) -> str:
    """Give the skill's own name, unless a provider would refuse it or it is one of ours."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", skill)
    if name == skill and len(name) <= _NAME_CHARS and name not in TOOLS:
        return name
    return f"{name[: _NAME_CHARS - 9]}_{digest(skill)[:8]}"


def _missing(store: str, flag: str) -> MemtendError:
    return MemtendError(
        "ERR_NOT_FOUND",
        f"This server has no {store}.",
        f"Go on without it. The owner can name one with {flag}.",
    )
