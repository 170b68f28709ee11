"""The tools that an agent has right now, and calls to them. Nothing is kept between calls."""

import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memtend.agent.mcp import memory_tools, skill_tools
from memtend.agent.mcp.grant import READING, RUN, TOOLS, Grant
from memtend.agent.mcp.replies import error_reply, render
from memtend.agent.mcp.skill_schema import tool_schema
from memtend.agent.mcp.tool import Context, Listed, Reply
from memtend.core import clock
from memtend.core.actor import acting
from memtend.core.errors import MemtendError, explained
from memtend.core.text import digest, printable
from memtend.hosts.find import locate_if_any
from memtend.hosts.hermes.pending import AGENT
from memtend.hosts.secrets import redactor_of
from memtend.review.stores import open_stores
from memtend.skills.kill_switch import is_admitted
from memtend.skills.library import Library
from memtend.skills.offered import Offer, offers
from memtend.text.secrets.redactor import Redactor

_OF_THE_CORPUS = {memory_tools.corpus_search.name, memory_tools.corpus_read.name}
_BEHIND_THE_SWITCH = {tool.name for tool in (*skill_tools.READING, *skill_tools.WRITING)}
_NAME_CHARS = 50  # providers allow 64, and clients put mcp__memtend__ in front
_DESCRIPTION_CHARS = 300
_RULES_CHARS = 600


class Answer(NamedTuple):
    text: str
    is_error: bool


class Toolbox:
    def __init__(
        self, home: Path | None, repo: Path | None, grant: Grant, skew: timedelta = timedelta()
    ) -> None:
        host, _ = open_stores(home, repo, may_be_empty=True)
        # Fixed here: switching Hermes's active profile must not move a running agent to another.
        self._home = host.home if host else None
        self._repo, self._grant, self._skew = repo, grant, skew

    def listing(self) -> list[Listed]:
        host, corpus = self._context().stores
        names = set(self._grant.names) - (set() if corpus else _OF_THE_CORPUS)
        library = Library(host) if host else None
        if library is None:
            names &= {*_OF_THE_CORPUS, memory_tools.recall.name}
        elif not is_admitted(library.config, AGENT):
            names -= _BEHIND_THE_SWITCH
        reading = READING | ({RUN} if self._grant.is_read_only else set())
        listed = [
            Listed(name, tool.description, tool.schema, name in reading)
            for name, tool in TOOLS.items()
            if name in names
        ]
        if library and RUN in names:
            redactor = redactor_of(library.host)
            allowed = (o for o in offers(library) if o.only_gets or not self._grant.is_read_only)
            listed += (_as_tool(offer, redactor) for offer in allowed)
        return listed

    def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        try:
            context = self._context()
            with acting("mcp"):
                reply = self._reply(context, name, arguments)
            return Answer(render(reply, redactor_of(context.stores.host)), False)
        except Exception as error:  # the model is owed an answer, and the server lives on
            return self.refusal(error)

    def refusal(self, error: Exception) -> Answer:
        redactor = redactor_of(locate_if_any(self._home))
        return Answer(render(error_reply(explained(error)), redactor), True)

    def _reply(self, context: Context, name: str, arguments: Mapping[str, Any]) -> Reply:
        """A client's list may be old, so the workflows decide what is refused, and say why."""
        if name in self._grant.names:
            return TOOLS[name](context, arguments)
        if name not in TOOLS and RUN in self._grant.names and context.stores.host:
            for offer in offers(Library(context.host)):
                if _tool_name(offer.name) == name:
                    return TOOLS[RUN](context, {"name": offer.name, "args": dict(arguments)})
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"You have no tool {name[:64]!r}: it is not granted to you, or is no approved skill.",
            "List the tools again, and use one of those.",
        )

    def _context(self) -> Context:
        stores = open_stores(self._home, self._repo, may_be_empty=True)
        if stores.corpus and self._grant.is_read_only:
            stores.corpus.is_read_only = True
        return Context(stores, self._repo, clock.now() + self._skew, self._grant.is_read_only)


def _as_tool(offer: Offer, redactor: Redactor) -> Listed:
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
    """The skill's own, unless a provider would refuse it or it is one of ours."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", skill)
    if name == skill and len(name) <= _NAME_CHARS and name not in TOOLS:
        return name
    return f"{name[: _NAME_CHARS - 9]}_{digest(skill)[:8]}"
