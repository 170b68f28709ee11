"""Fill in a skill's request so that every value stays a value."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from memtend.core import limits
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env
from memtend.hosts.skills.placeholders import ABSENT, as_text, fill, fill_text, look_up, paths_in
from memtend.hosts.skills.recipe import Request
from memtend.skills.running.arguments import BadArgumentError
from memtend.skills.running.failure import fail
from memtend.skills.running.scrub import Scrubber
from memtend.text.secrets.variables import is_secret_name

URL_SYNTAX = "/:?&=%@+,;!$'()*[]~"
_TELLING_LENGTH = 6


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
        raise BadArgumentError(problem, _arguments_in(request.headers[bad]))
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
        private_headers=frozenset(n for n, t in request.headers.items() if _names_credential(t)),
        has_private_body=_names_credential(request.json),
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
        if paths_in(template) and not segment.strip(".") and not _names_credential(template):
            problem = f"{template} cannot be empty or only dots in a path"
            raise BadArgumentError(problem, _arguments_in(template))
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


def _arguments_in(template: Any) -> set[str]:
    return {path[0] for path in paths_in(template)} - {"env"}


def _names_credential(template: Any) -> bool:
    return any(path[0] == "env" for path in paths_in(template))
