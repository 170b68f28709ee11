"""A model server on loopback for real agent programs: it records requests and follows a script.

It knows no wire format. Each program's oracle passes its own `encode`.
"""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A step of a script in which the model calls a tool."""

    tool: str
    arguments: dict


@dataclass
class Request:
    path: str
    body: dict

    @property
    def text(self):
        """Every string that it holds, one after another."""
        return "\n".join(_strings(self.body))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def event_stream(events):
    """Server-sent events, from dicts that each name their `type`."""
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


@contextmanager
def scripted_server(endpoint, encode, script=()):
    """Yield the server's address, and the list that its requests are added to.

    A POST to a path that ends in `endpoint` gets the next step of the script, and "Done." once
    there is none; any other request gets 404. A step is an HTTP status to fail with, a function
    from the `Request` to a step, or whatever `encode(step, number)` turns into an event stream:
    text, a `Call`, or a list of calls.
    """
    requests, steps = [], iter(script)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.refuse(404)

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            if not self.path.partition("?")[0].endswith(endpoint):
                return self.refuse(404)
            request = Request(self.path, json.loads(body))
            requests.append(request)
            step = next(steps, "Done.")
            if callable(step):
                step = step(request)
            if isinstance(step, int):
                return self.refuse(step)
            return self.reply(200, "text/event-stream", encode(step, len(requests)))

        def refuse(self, status):
            error = {"type": "error", "error": {"type": "error", "message": "Refused by script"}}
            self.reply(status, "application/json", json.dumps(error))

        def reply(self, status, media_type, text):
            payload = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(payload)))
            self.send_header("x-should-retry", "false")
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
