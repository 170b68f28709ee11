"""A route is a typed function. Its annotations check each request and describe it in OpenAPI."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from memtend.core.records import Record

Digest = Annotated[str, Meta(min_length=8, description="Of the diff that was displayed.")]
Limit = Annotated[int, Meta(ge=1, le=5000)]
Offset = Annotated[int, Meta(ge=0)]
Words = Annotated[str, Meta(max_length=1000)]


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
    """The function gets a Context, and what was `given`."""
    return lambda handle: Route(method, f"/api/{path}", type_, handle, reply_name)
