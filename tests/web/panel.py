"""A real panel on a loopback port, and a plain HTTP client for it."""

import json
import threading
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlencode, urlsplit

from jsonschema import Draft202012Validator

from memtend.web.openapi import document
from memtend.web.route import Site
from memtend.web.server import Server

DESCRIBED = document()


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    text: str

    @property
    def envelope(self):
        return json.loads(self.text)

    @property
    def data(self):
        assert self.status == 200, self.text
        return self.envelope["data"]

    @property
    def code(self):
        return self.envelope["code"]


def check_against(schema, value):
    Draft202012Validator({**schema, "components": DESCRIBED["components"]}).validate(value)


class Client:
    def __init__(self, address):
        self.address = address
        self.host = urlsplit(address).netloc
        self.token = address.partition("?token=")[2]

    def _send(self, method, target, body, headers):
        connection = HTTPConnection(self.host, timeout=20)
        usual = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Connection": "close",
        }
        sent = {name: value for name, value in (usual | headers).items() if value is not None}
        connection.request(method, target, body, sent)
        return connection.getresponse()

    def raw(self, method, target, body=None, **headers):
        """A header that is None is left out."""
        with self._send(method, target, body, headers) as response:
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, route, **query):
        return self._described("get", route, self.raw("GET", f"/api/{route}?{urlencode(query)}"))

    def post(self, route, profile="", **body):
        reply = self.raw("POST", f"/api/{route}?profile={profile}", json.dumps(body))
        return self._described("post", route, reply)

    def _described(self, method, route, reply):
        """Every reply in every test has to be as the OpenAPI document says."""
        responses = DESCRIBED["paths"][f"/api/{route}"][method]["responses"]
        content = responses.get(str(reply.status), responses["default"])["content"]
        check_against(content["application/json"]["schema"], reply.envelope)
        return reply

    def events(self):
        quiet = 0
        kinds = DESCRIBED["paths"]["/api/events"]["get"]["responses"]["200"]["x-events"]
        with self._send("GET", "/api/events", None, {}) as stream:
            for line in stream:
                quiet += line == b":\n"
                assert quiet < 4, "only keep-alives came"
                if line.startswith(b"event: "):
                    name, data = line[7:].decode().strip(), json.loads(stream.readline()[6:])
                    check_against(kinds[name], data)
                    yield name, data

    def approve(self, record_id, subsystem="memory", **fields):
        digest = self.get("write", subsystem=subsystem, id=record_id).data["digest"]
        body = {"subsystem": subsystem, "id": record_id, "digest": digest}
        return self.post("write/approve", **body | fields)


class Panel(Client):
    def __init__(self, profile, repo=None, origins=(), port=0, looks_around=False):
        self._server = Server(
            Site(profile, repo, looks_around=looks_around), "127.0.0.1", port, origins
        )
        self._thread = threading.Thread(target=self._server.serve_until_stopped)
        self._thread.start()
        super().__init__(self._server.address)

    def stop(self, *, wait=False):
        self._server.should_exit = True
        if wait:
            self._thread.join()
