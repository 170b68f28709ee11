"""A real HTTP server on loopback, a weather API for it, and a skill that calls that."""

import json
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

KEY = "k3y/Zq7+Xk2Lm9Pw4Rt6="
TEMPERATURES = {"Oslo": 4, "São Paulo": 27}
SKILL = """\
---
name: weather
description: Current temperature in a city.
metadata:
  memtend:
    kind: template
    parameters: {type: object, properties: {city: {type: string}}, required: [city]}
    request:
      url: BASE/v1/weather
      query: {q: "{{ city }}"}
      headers: {Authorization: "Bearer {{ env.WEATHER_KEY }}"}
    expect: [current.temp]
    docs: BASE/docs
---
It is {{ response.current.temp }} °C in {{ city }}.
"""


class Asked(NamedTuple):
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))


Behaviour = Callable[[Asked], tuple[Any, ...]]
"""Gives a status, a body (JSON, text, bytes or chunks of bytes) and perhaps headers."""


class Api(ThreadingHTTPServer):
    behaviour: Behaviour
    requests: list[Asked]

    @property
    def base(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    server: Api

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.path, self.headers, body)
        self.server.requests.append(asked)
        status, content, *headers = self.server.behaviour(asked)
        if not isinstance(content, bytes | Iterator):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    def do_POST(self) -> None:
        self.do_GET()

    def do_PUT(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve(behaviour: Behaviour, tls: ssl.SSLContext | None = None) -> Iterator[Api]:
    with Api(("127.0.0.1", 0), _Handler) as api:
        api.behaviour, api.requests = behaviour, []
        if tls:
            api.socket = tls.wrap_socket(api.socket, server_side=True)
        threading.Thread(target=api.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()


def weather(
    path: str = "/v1/weather",
    parameter: str = "q",
    header: tuple[str, str | None] = ("Authorization", f"Bearer {KEY}"),
    reply: Callable[[int], object] = lambda degrees: {"current": {"temp": degrees, "wind": 9}},
    otherwise: tuple[Any, ...] | Behaviour = (404, {"error": "endpoint moved"}),
    docs: str = "",
) -> Behaviour:
    """The API in one of its versions. A call that does not fit it gets `otherwise`."""

    def behave(asked: Asked) -> tuple[Any, ...]:
        if asked.path == "/docs":
            return 200, f"<html><h1>API</h1><p>{docs}</p></html>", {"Content-Type": "text/html"}
        for city, degrees in TEMPERATURES.items():
            is_named = "{city}" in path or asked.query.get(parameter) == city
            is_here = unquote(asked.path) == path.replace("{city}", city)
            if is_here and is_named and asked.headers[header[0]] == header[1]:
                return 200, reply(degrees)
        return otherwise(asked) if callable(otherwise) else otherwise

    return behave
