"""A real Hermes whose model is a script, served on loopback."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

CONFIG = """\
# the owner's own comment
model: {{provider: custom, default: scripted, base_url: "{url}", context_length: 200000}}
security: {{tirith_enabled: false, allow_lazy_installs: false}}
memory:
  memory_char_limit: 300
  nudge_interval: 0
skills:
  creation_nudge_interval: 0
"""
_LAST_WORD = {"role": "assistant", "content": "Done."}, "stop"


class Agent:
    def __init__(self):
        self.script, self.requests, self.process = [], [], None

    def __call__(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def does(self, *steps, told="Go on."):
        """One turn. A step is a tool and its arguments, or a list of those to run in parallel."""
        self.script[:] = [step if isinstance(step, list) else [step] for step in steps]
        assert self("turn", told).startswith("Done.")
        results = (m["content"] for m in self.requests[-1]["messages"] if m["role"] == "tool")
        return [json.JSONDecoder().raw_decode(result)[0] for result in results]

    def next_message(self, request):
        self.requests.append(request)
        if not self.script:
            return _LAST_WORD
        calls = [
            {"index": at, "id": f"call{len(self.requests)}x{at}", "type": "function"}
            | {"function": self._as_offered(*call)}
            for at, call in enumerate(self.script.pop(0))
        ]
        return {"role": "assistant", "tool_calls": calls}, "tool_calls"

    def offered(self):
        """The tools of the last request, and the arguments of each."""
        functions = (tool["function"] for tool in self.requests[-1]["tools"])
        return {function["name"]: function["parameters"]["properties"] for function in functions}

    def _as_offered(self, name, arguments):
        """A model reaches a hidden tool through `tool_call`."""
        offered = self.offered()
        if name not in offered:
            call = {"name": name, "arguments": arguments}
            is_listed = "calls" in offered["tool_call"]
            name, arguments = "tool_call", {"calls": [call]} if is_listed else call
        return {"name": name, "arguments": json.dumps(arguments)}


def _handler(agent):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not self.path.endswith("/chat/completions"):
                return self.send_error(404)
            is_aside = not request.get("tools")  # such as a title for the conversation
            message, reason = _LAST_WORD if is_aside else agent.next_message(request)
            is_stream = request.get("stream")
            choice = {"index": 0, "delta" if is_stream else "message": message}
            body = json.dumps({"id": "1", "choices": [choice | {"finish_reason": reason}]})
            self.send_response(200)
            self.send_header(
                "Content-Type", "text/event-stream" if is_stream else "application/json"
            )
            self.end_headers()
            return self.wfile.write(
                (f"data: {body}\n\ndata: [DONE]\n\n" if is_stream else body).encode()
            )

        def log_message(self, *_):
            pass

    return Handler


@contextmanager
def scripted_agent(hermes_python, home, *install_flags):
    agent = Agent()
    with ThreadingHTTPServer(("127.0.0.1", 0), _handler(agent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        home.put("config.yaml", CONFIG.format(url=url))
        assert home.run("install", "hermes", *install_flags).status == 0
        try:
            with running(agent, hermes_python, home, url):
                yield agent
        finally:
            server.shutdown()


@contextmanager
def running(agent, hermes_python, home, url):
    """Start the agent's Hermes, which can reach nothing but that address."""
    with subprocess.Popen(
        [hermes_python, Path(__file__).with_name("agent_peer.py"), url],
        env=os.environ | {"HERMES_HOME": str(home.path), "TEST_PORTS": str(urlsplit(url).port)},
        cwd=home.path.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as agent.process:
        yield agent
