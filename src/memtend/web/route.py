"""A route is a typed function of a client. Its signature checks a request, and describes it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import NODEFAULT, Meta, defstruct

from memtend.client import records as r
from memtend.client.live import Cache, LiveClient, Places
from memtend.core import clock
from memtend.core.records import Record

Digest = Annotated[str, Meta(min_length=8, description="Of the diff that was displayed.")]
Limit = Annotated[int, Meta(ge=1, le=5000)]
Offset = Annotated[int, Meta(ge=0)]
Words = Annotated[str, Meta(max_length=1000)]


@dataclass(frozen=True)
class Site:
    """What a server was started on."""

    host: r.Host | None
    repo: Path | None
    clock_shift: timedelta = timedelta(0)
    """From the real time to the one that ages are judged by."""
    cache: Cache = field(default_factory=Cache)
    looks_around: bool = False
    """It also opens the other agents on this machine."""

    @cached_property
    def _places(self) -> Places:
        return Places(self.host, looks_around=self.looks_around)

    def client(self, profile: str | None = None) -> LiveClient:
        """Make the client of one request, for the server's own host or another of its places."""
        now = clock.now() + self.clock_shift
        return LiveClient.of(self._places, profile, self.repo, now, self.cache)


class Route(NamedTuple):
    method: Literal["GET", "POST"]
    path: str
    type: str
    """The `type` of its envelope."""
    handle: Callable[..., object]
    takes: Any
    """The record that its query or its body must fit."""
    reply_name: str | None
    """The full name of its reply's type, if importing that needs an extra."""
    takes_turns: bool
    """It waits for the other readers, and they for it."""

    @property
    def gives(self) -> Any:
        try:
            name = self.reply_name
            return resolve_name(name) if name else self.handle.__annotations__["return"]
        except ImportError:
            return dict[str, Any]

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.handle) or ""


def route(
    method: Literal["GET", "POST"],
    path: str,
    type_: str,
    reply_name: str | None = None,
    *,
    is_apart: bool = False,
) -> Callable[[Callable[..., object]], Route]:
    """Declare a route. Its function gets a client, and each field of the request by its name.

    A reader that `is_apart` waits for no other, and none for it.
    """
    # A change may wait for a lock or the network, and must not stall the readers meanwhile.
    takes_turns = method == "GET" and not is_apart
    return lambda handle: Route(
        method, f"/api/{path}", type_, handle, _request(handle), reply_name, takes_turns
    )


def _request(handle: Callable[..., object]) -> Any:
    _, *parameters = inspect.signature(handle).parameters.values()
    fields = [
        (p.name, p.annotation, NODEFAULT if p.default is p.empty else p.default) for p in parameters
    ]
    name = f"{handle.__name__.title().replace('_', '')}Request"
    return defstruct(name, fields, bases=(Record,), kw_only=True, forbid_unknown_fields=True)
