"""A route is a typed function of a client. Its annotations check requests, and describe them."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from memtend.client.live import Cache, Host, LiveClient
from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record

Digest = Annotated[str, Meta(min_length=8, description="Of the diff that was displayed.")]
Limit = Annotated[int, Meta(ge=1, le=5000)]
Offset = Annotated[int, Meta(ge=0)]
Words = Annotated[str, Meta(max_length=1000)]


@dataclass(frozen=True)
class Site:
    """What a server was started on."""

    host: Host | None
    repo: Path | None
    clock_shift: timedelta = timedelta(0)
    """From the real time to the one that ages are judged by."""
    cache: Cache = field(default_factory=Cache)

    def client(self, profile: str | None = None) -> LiveClient:
        """Make the client of one request, for the server's own host or one beside it."""
        host = self.host and (self.host.siblings().get(profile) if profile else self.host)
        if profile and not host:
            problem = f"There is no profile {profile[:64]!r}."
            raise MemtendError("ERR_NOT_FOUND", problem, "GET /api/panel lists the profiles.")
        home, agent = (host.location, host.agent) if host else (None, None)
        return LiveClient(home, self.repo, agent, clock.now() + self.clock_shift, cache=self.cache)


class Given(Record, frozen=True, forbid_unknown_fields=True):
    """Base of a query or a body. By itself, it stands for none."""


class Route(NamedTuple):
    method: Literal["GET", "POST"]
    path: str
    type: str
    """The `type` of its envelope."""
    handle: Callable[[Any, Any], object]
    reply_name: str | None
    """The full name of its reply's type, if importing that needs an extra."""

    @property
    def takes(self) -> Any:
        return self.handle.__annotations__["given"]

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
    method: Literal["GET", "POST"], path: str, type_: str, reply_name: str | None = None
) -> Callable[[Callable[[Any, Any], object]], Route]:
    """Declare a route. Its function gets a client, and what was `given`."""
    return lambda handle: Route(method, f"/api/{path}", type_, handle, reply_name)
