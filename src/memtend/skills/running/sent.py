"""The named fields that a request sends, wherever it writes them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from memtend.hosts.skills.placeholders import paths_in
from memtend.hosts.skills.recipe import Request

_HEADER_NAME = re.compile(
    r"(?<![\w/.-])((?i:x-[\w-]+|[\w-]*api-?key|authorization|[\w-]+-(?:token|key|version)))(?![\w-])"
    r"|[\"'`]([\w-]+)[\"'`] (?i:header)|(?i:header):? [\"'`]([\w-]+)"
    r"|\b([A-Z]\w*(?:-\w+)+) (?i:header)"
)


class Field(NamedTuple):
    name: str
    place: tuple[str, ...]
    """The mapping that holds it, such as ("json", "user"), or ("url",) if it follows the ?."""
    template: Any

    @property
    def arguments(self) -> set[str]:
        return {path[0] for path in paths_in(self.template)} - {"env"}

    @property
    def credentials(self) -> list[str]:
        return [path[-1] for path in paths_in(self.template) if path[0] == "env"]


def query_fields(request: Request) -> list[Field]:
    inline = parse_qsl(request.url.partition("?")[2])
    return [
        *(Field(name, ("url",), value) for name, value in inline),
        *(Field(name, ("query",), value) for name, value in request.query.items()),
    ]


def parameters(request: Request) -> list[Field]:
    """Those of the query and of the JSON body."""
    return [*query_fields(request), *_nested(request.json, ("json",))]


def headers(request: Request) -> list[Field]:
    return [Field(name, ("headers",), value) for name, value in request.headers.items()]


def unsent_headers(request: Request, said: str) -> list[str]:
    """The headers that a server's words name, and that the request lacks."""
    taken = {field.name.lower() for field in headers(request)}
    named = dict.fromkeys("".join(groups) for groups in _HEADER_NAME.findall(said))
    return [name for name in named if name.lower() not in taken]


def _nested(body: Any, place: tuple[str, ...]) -> Iterator[Field]:
    for name, value in body.items() if isinstance(body, dict) else ():
        yield Field(name, place, value)
        yield from _nested(value, (*place, name))
