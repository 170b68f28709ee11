"""Runs the pinned OpenClaw, which OPENCLAW_ORACLE names, against a scripted server."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.agents.server import scripted_server

QUIET = {
    "update": {"checkOnStart": False},
    "telemetry": {"enabled": False},
    "cron": {"enabled": False},
    "plugins": {"enabled": False},
    "memory": {"search": {"enabled": False}},
}


def _chat_stream(text, number):
    start = {"id": f"chat_{number}", "object": "chat.completion.chunk", "model": "m"}
    choices = [
        {"index": 0, "delta": {"role": "assistant", "content": text}},
        {"index": 0, "delta": {}, "finish_reason": "stop"},
    ]
    chunks = [json.dumps(start | {"choices": [choice]}) for choice in choices]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])


class OpenClaw:
    """The real program, with a fresh home in `folder`."""

    def __init__(self, folder):
        if not (os.environ.get("OPENCLAW_ORACLE") and os.environ.get("ORACLE_NODE")):
            pytest.skip("set OPENCLAW_ORACLE to its npm prefix, and ORACLE_NODE to node's folder")
        self.packages = Path(os.environ["OPENCLAW_ORACLE"]).resolve() / "node_modules"
        self.node = Path(os.environ["ORACLE_NODE"]).resolve() / "node"
        self.home = folder / "user"
        self.state = self.home / ".openclaw"
        self.state.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def environment(self, *script, agents=None):
        """Yield the whole environment to run it in, and the requests that it then makes."""
        with scripted_server("/chat/completions", _chat_stream, script) as (address, requests):
            self._configure(address, agents or {})
            variables = {
                "HOME": str(self.home),
                "TMPDIR": str(self.home),
                "PATH": f"{self.packages / '.bin'}:{self.node.parent}:/usr/bin:/bin",
                "OPENCLAW_NO_AUTO_UPDATE": "1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "METADATA_SERVER_DETECTION": "none",
            }
            yield variables, requests

    def _configure(self, address, agents):
        provider = {
            "baseUrl": f"{address}/v1",
            "apiKey": "dummy",
            "api": "openai-completions",
            "models": [{"id": "m", "name": "m", "contextWindow": 1_000_000, "maxTokens": 8000}],
        }
        defaults = {"model": {"primary": "scripted/m"}, "skipBootstrap": True}
        config = QUIET | {
            "models": {"providers": {"scripted": provider}, "catalogRefresh": {"enabled": False}},
            "agents": agents | {"defaults": defaults | agents.get("defaults", {})},
        }
        (self.state / "openclaw.json").write_text(f"// JSON5\n{json.dumps(config)}")

    def run(self, *words, agents=None):
        """Give what it printed, and the requests that it made."""
        with self.environment(agents=agents) as (variables, requests):
            ran = subprocess.run(
                [self.packages / ".bin/openclaw", *words],
                cwd=self.home,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=900,
            )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout, requests

    def preloaded(self, agent="main", agents=None):
        """Start a conversation, and give all that the model was sent."""
        words = ("agent", "--local", "--agent", agent, "--message", "hi", "--json")
        return self.run(*words, agents=agents)[1][0].text
