"""Fill in a skill's request so that every value stays a value, and list the fields it sends."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html.entities import codepoint2name
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from memtend.core import limits
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env
from memtend.hosts.skills.placeholders import (
    ABSENT,
    arguments_in,
    as_text,
    credentials_in,
    fill,
    fill_text,
    look_up,
    paths_in,
)
from memtend.hosts.skills.recipe import Request
from memtend.skills.running.arguments import BadArgumentError
from memtend.skills.running.failure import fail
from memtend.text.secrets.find import PLACEHOLDER
from memtend.text.secrets.variables import is_secret_name

URL_SYNTAX = "/:?&=%@+,;!$'()*[]~"
_TELLING_LENGTH = 6
_HEADER_NAME = re.compile(
    r"(?<![\w/.-])((?i:x-[\w-]+|[\w-]*api-?key|authorization|[\w-]+-(?:token|key|version)))(?![\w-])"
    r"|[\"'`]([\w-]+)[\"'`] (?i:header)|(?i:header):? [\"'`]([\w-]+)"
    r"|\b([A-Z]\w*(?:-\w+)+) (?i:header)"
)
_SHORTEST_UNMISTAKABLE = 8
_PERCENT = "%(?:25){0,4}"  # each further round of URL encoding adds a 25
_BACKSLASH = rf"(?:\\|{_PERCENT}5C)"
_WORD_START = r"(?:(?<![^\W_])|(?<=%[0-9A-F]{2})|(?<=%25[0-9A-F]{2})|(?<=\\[nrt]))"
_WORD_END = r"(?![^\W_])"


class Scrubber:
    """Clears a request's credentials from a reply, as servers echo them in many encodings."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        longest_first = sorted(values, key=len, reverse=True)
        self._in_text = _any_of(longest_first)
        # A field that happens to be named like a short credential must stay readable.
        self._in_names = _any_of(v for v in longest_first if len(v) >= _SHORTEST_UNMISTAKABLE)

    def finds(self, text: str) -> bool:
        return bool(self._in_text.search(text))

    def __call__(self, text: str) -> str:
        return self._in_text.sub(PLACEHOLDER, text)

    def deep(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self._in_names.sub(PLACEHOLDER, k): self.deep(v) for k, v in data.items()}
        if isinstance(data, list):
            return [self.deep(item) for item in data]
        if isinstance(data, str):
            return self(data)
        return PLACEHOLDER if self.finds(as_text(data)) else data


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    private_headers: frozenset[str] = frozenset()
    has_private_body: bool = False
    scrub: Scrubber = field(default_factory=Scrubber)


def read_credentials(host: Host, request: Request) -> dict[str, str]:
    stored = read_env(host) if request.credentials else {}
    values = {n: (os.environ.get(n) or stored.get(n, "")).strip() for n in request.credentials}
    if missing := [name for name, value in values.items() if not value]:
        raise fail("credential", f"{', '.join(missing)} is not set")
    if broken := [name for name, value in values.items() if not value.isprintable()]:
        raise fail("credential", f"{', '.join(broken)} holds a control character")
    return values


def build(request: Request, arguments: Mapping[str, Any], env: Mapping[str, str]) -> Outgoing:
    scope = {**arguments, "env": dict(env)}
    headers = {
        name: fill_text(str(template), scope)
        for name, template in request.headers.items()
        if all(look_up(scope, path) is not ABSENT for path in paths_in(template))
    }
    if bad := next((name for name, value in headers.items() if not value.isprintable()), None):
        problem = f"it would put a line break or control character in the header {bad}"
        raise BadArgumentError(problem, arguments_in(request.headers[bad]))
    body = None
    if request.json is not None:
        body = json.dumps(fill(request.json, scope), ensure_ascii=False).encode()
        if len(body) > limits.REPLY_BYTES:
            raise fail("limit", f"its request is over {limits.REPLY_BYTES // 1024:,} KiB")
    return Outgoing(
        request.method,
        _url(request, scope),
        headers,
        body,
        private_headers=frozenset(n for n, t in request.headers.items() if credentials_in(t)),
        has_private_body=bool(credentials_in(request.json)),
        scrub=Scrubber(
            value
            for name, value in env.items()
            if len(value) >= _TELLING_LENGTH or is_secret_name(name)
        ),
    )


def _url(request: Request, scope: Mapping[str, Any]) -> str:
    path, _, inline = request.url.partition("#")[0].partition("?")
    segments = []
    for template in path.split("/"):
        segment = fill_text(template, scope, _escaped)
        # Servers resolve dots, escaped or not, and an empty segment names another resource.
        if paths_in(template) and not segment.strip(".") and not credentials_in(template):
            problem = f"{template} cannot be empty or only dots in a path"
            raise BadArgumentError(problem, arguments_in(template))
        segments.append(segment)
    pairs = [
        (name, as_text(item))
        for name, value in fill(request.query, scope).items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    query = filter(None, (fill_text(inline, scope, _escaped), urlencode(pairs, quote_via=quote)))
    return "?".join(filter(None, ("/".join(segments), "&".join(query))))


def _escaped(value: str) -> str:
    return quote(value, safe="")


class Field(NamedTuple):
    name: str
    place: tuple[str, ...]
    """The mapping that holds it, such as ("json", "user"), or ("url",) if it follows the ?."""
    template: Any

    @property
    def arguments(self) -> set[str]:
        return arguments_in(self.template)

    @property
    def credentials(self) -> list[str]:
        return credentials_in(self.template)


def query_fields(request: Request) -> list[Field]:
    inline = parse_qsl(request.url.partition("?")[2])
    return [
        *(Field(name, ("url",), value) for name, value in inline),
        *(Field(name, ("query",), value) for name, value in request.query.items()),
    ]


def parameters(request: Request) -> list[Field]:
    """List the fields of the query and of the JSON body."""
    return [*query_fields(request), *_nested(request.json, ("json",))]


def headers(request: Request) -> list[Field]:
    return [Field(name, ("headers",), value) for name, value in request.headers.items()]


def unsent_headers(request: Request, said: str) -> list[str]:
    """List the headers that a server's words name, and that the request lacks."""
    taken = {field.name.lower() for field in headers(request)}
    named = dict.fromkeys("".join(groups) for groups in _HEADER_NAME.findall(said))
    return [name for name in named if name.lower() not in taken]


def _nested(body: Any, place: tuple[str, ...]) -> Iterator[Field]:
    for name, value in body.items() if isinstance(body, dict) else ():
        yield Field(name, place, value)
        yield from _nested(value, (*place, name))


def _any_of(values: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(_echo_of, values)) or "(?!)", re.IGNORECASE)


def _echo_of(value: str) -> str:
    """Make a pattern for a value, character by character, as encoders escape different ones."""
    if len(value) < _SHORTEST_UNMISTAKABLE:  # "test" is not in "latest", nor in "Test"
        letters = (f"(?-i:{char})" if char.isalnum() else _spellings(char) for char in value)
        return _WORD_START + "".join(letters) + _WORD_END
    core = value.rstrip("=")
    core = core if len(core) >= _SHORTEST_UNMISTAKABLE else value
    padding = f"{_spellings('=')}{{0,{len(value) - len(core)}}}"  # parsers drop it
    return "".join(map(_spellings, core)) + padding


def _spellings(char: str) -> str:
    # Form encoding writes a space as +, and so its decoding turns a + into a space.
    twins = "+ " if char in "+ " else char
    return f"(?:{'|'.join(escape for twin in twins for escape in _escapes(twin))})"


def _escapes(char: str) -> list[str]:
    in_url = "".join(f"{_PERCENT}{byte:02X}" for byte in char.encode())
    if char.isascii() and char.isalnum():
        return [char, in_url]
    code, units = ord(char), char.encode("utf-16-be").hex(" ", 2).split()
    return [
        "".join(f"{_BACKSLASH}{{1,8}}u{unit}" for unit in units),
        f"&(?:amp;){{0,4}}(?:#0*{code}|#x0*{code:X}|{codepoint2name.get(code, '(?!)')});",
        f"{_BACKSLASH}{{0,8}}(?:{in_url}|{re.escape(char)})",
    ]
