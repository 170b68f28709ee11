"""A real HTTP server on loopback, a skill that calls it, and ways in which its API changes."""

import json
import ssl
import threading
import time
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
    header: tuple[str, str] = ("Authorization", f"Bearer {KEY}"),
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


def _redirect(status: int, to: str) -> Behaviour:
    return lambda asked: (status, "", {"Location": f"{to}?{urlsplit(asked.target).query}"})


def _always(*answer: Any) -> Behaviour:
    return lambda _: answer


def _slow(_: Asked) -> tuple[Any, ...]:
    def drip() -> Iterator[bytes]:
        for _ in range(1000):
            time.sleep(0.05)
            yield b" "

    return 200, drip()


_SUCCESSOR = {"Link": '</v2/weather>; rel="successor-version"'}

DRIFT: dict[str, Behaviour] = {
    "301 to a new path": weather("/v2/weather", otherwise=_redirect(301, "/v2/weather")),
    "308, and the parameter moves into the path": weather(
        "/cities/{city}/now",
        otherwise=lambda asked: (308, "", {"Location": f"/cities/{asked.query['q']}/now"}),
    ),
    "410 with a successor link": weather("/v2/weather", otherwise=(410, "Gone", _SUCCESSOR)),
    "404 that names the new path": weather(
        "/api/now", otherwise=(404, {"error": "This endpoint has moved to /api/now."})
    ),
    "parameter renamed, and the error says to what": weather(
        parameter="location", otherwise=(400, {"error": "unknown parameter 'q'; use 'location'"})
    ),
    "parameter renamed, and a validator misses it": weather(
        parameter="place",
        otherwise=(422, {"detail": [{"type": "missing", "loc": ["query", "place"]}]}),
    ),
    "key moves to another header": weather(
        header=("X-Api-Key", KEY), otherwise=(401, {"message": "Missing X-Api-Key header"})
    ),
    "auth scheme changes": weather(
        header=("Authorization", f"Token {KEY}"), otherwise=(401, "", {"WWW-Authenticate": "Token"})
    ),
    "field renamed": weather(reply=lambda d: {"current": {"temperature": d + 0.0, "wind": 9}}),
    "field renamed past recognition, same value": weather(
        reply=lambda d: {"current": {"celsius": d, "wind": 9}}
    ),
    "reply gains a wrapper": weather(reply=lambda d: {"data": {"current": {"temp": d}}}),
    "path and field change together": weather(
        "/v2/weather", reply=lambda d: {"current_temp": d}, otherwise=(410, "", _SUCCESSOR)
    ),
    "silent 404; only the docs know": weather("/v3/weather", docs="GET /v3/weather?q=CITY"),
    "field splits into two units": weather(
        reply=lambda d: {"current": {"temp_f": d * 1.8 + 32, "temp_c": d + 0.1}}
    ),
    "parameter renamed, and the error is mute": weather(
        parameter="location", otherwise=(400, {"error": "bad request"})
    ),
}

NOT_DRIFT: dict[str, Behaviour] = {
    "429": _always(429, {"error": "slow down; use /v2/weather for more"}, _SUCCESSOR),
    "500": _always(500, "Internal Server Error"),
    "503 by way of a temporary redirect": lambda asked: (
        (503, "down") if asked.path == "/status" else (302, "", {"Location": "/status"})
    ),
    "timeout": _slow,
    "missing key": weather(),
    "revoked key": _always(401, {"error": "invalid API key"}, {"WWW-Authenticate": "Token"}),
    "quota, reported with 200": _always(200, {"error": "Daily quota exceeded", "temp": 0}),
    "unknown city": _always(404, {"cod": "404", "message": "city not found"}),
}
