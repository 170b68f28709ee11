"""The story of a skill that is healed, and the small API that it calls."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from memtend.cli.demos.stage import Stage

SKILL = """\
---
name: weather
description: Current temperature in a city.
metadata:
  memtend:
    kind: template
    parameters: {type: object, properties: {city: {type: string}}, required: [city]}
    request:
      url: http://HOST/v1/weather
      query: {q: "{{ city }}"}
      headers: {Authorization: "Bearer {{ env.DEMO_WEATHER_KEY }}"}
    expect: [current.temp]
---
It is {{ response.current.temp }} °C in {{ city }}.
"""


class WeatherApi(HTTPServer):
    key = secrets.token_hex(12)
    has_moved = False


class _Handler(BaseHTTPRequestHandler):
    server: WeatherApi

    def do_GET(self) -> None:
        if self.path.startswith("/v1/rain"):
            self._answer(410, {"error": "Gone, use /v2/rain"})
        elif self.path.startswith("/v2/rain"):
            self._answer(200, {"mm": 4})
        elif not self.headers.get("Authorization", "").endswith(self.server.key):
            self._answer(401, {"error": "invalid key"})
        elif not self.server.has_moved:
            self._answer(200, {"current": {"temp": 11, "wind": 4}})
        elif self.path.startswith("/v2/conditions"):
            self._answer(200, {"current": {"temperature": 12, "wind": 4}})
        else:
            link = '</v2/conditions>; rel="successor-version"'
            self._answer(404, {"error": "endpoint moved"}, link)

    def _answer(self, status: int, body: object, link: str = "") -> None:
        self.send_response(status)
        if link:
            self.send_header("Link", link)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def weather_api() -> Iterator[WeatherApi]:
    with WeatherApi(("127.0.0.1", 0), _Handler) as api:
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()


def play(stage: Stage) -> str:
    with weather_api() as api, chdir(stage.home):
        _story(stage, api, f"127.0.0.1:{api.server_port}")
    return "memtend skills list"


def _story(stage: Stage, api: WeatherApi, host: str) -> None:
    (stage.home / ".env").write_text(f"DEMO_WEATHER_KEY={api.key}\n", "utf-8")
    (stage.home / "weather.md").write_text(SKILL.replace("HOST", host), "utf-8")
    stage.say("A real API runs on this machine, so its owner has to allow the host.")
    stage.run(f"config set skills.allowed_hosts {host}")
    stage.say("The agent writes a skill for it. That waits for review, even with the gate off.")
    stage.run(f"skills approve {stage.run('skills create weather --file weather.md').id}")
    stage.run("skills run weather --arg city=Bergen")
    api.has_moved = True
    stage.say("The provider moves the endpoint, and renames a field in its reply.")
    stage.run("skills run weather --arg city=Bergen", may_fail=True)
    [patch] = stage.run("skills heal").patches
    stage.run(f"skills diff {patch}")
    stage.run(f"skills approve {patch}")
    stage.run("skills run weather --arg city=Bergen")
    stage.run("skills show weather")
