"""Runs the pinned Claude Code, which CLAUDE_ORACLE names, against a scripted server."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.agents.server import Request, event_stream, scripted_server

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_FILE = re.compile(
    r"Contents of (/[^\n]*?)(?: \([^\n]*\))?:\n\n(.*?)(?=\n\nContents of /|\n</system-reminder>)",
    re.DOTALL,
)
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_AUTOUPDATER": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def _block(step, call_id):
    """How a part of a reply starts, and the rest of it."""
    if isinstance(step, str):
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    start = {"type": "tool_use", "id": call_id, "name": step.tool, "input": {}}
    return start, {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}


def _messages_stream(step, number):
    usage = {"input_tokens": 7, "output_tokens": 3}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m"}
    events = [{"type": "message_start", "message": message | {"content": [], "usage": usage}}]
    for index, part in enumerate(step if isinstance(step, list) else [step]):
        start, delta = _block(part, f"toolu_{number}_{index}")
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return event_stream(events)


@dataclass
class Conversation:
    requests: list[Request]
    events: list[dict]
    """What the program printed."""

    @property
    def preloaded(self):
        """All that the model was sent before its first reply."""
        return self.requests[0].text

    @property
    def files(self):
        """The text of each instruction file and index that the last request held, by its path."""
        return {Path(path): text for path, text in _FILE.findall(self.requests[-1].text)}

    @property
    def tool_results(self):
        """What the model was told of each call, in order."""
        return [
            Request("", {"content": block["content"]}).text
            for message in self.requests[-1].body["messages"]
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        ]

    @property
    def memory_folder(self):
        """None if auto-memory is off."""
        start = next(event for event in self.events if event.get("subtype") == "init")
        folder = start.get("memory_paths", {}).get("auto")
        return Path(folder) if folder else None


class Claude:
    """The real program, with a fresh home and an empty project in `folder`."""

    def __init__(self, folder):
        if not os.environ.get("CLAUDE_ORACLE"):
            pytest.skip("set CLAUDE_ORACLE to the npm prefix that holds Claude Code")
        if any(map(os.path.exists, MANAGED_FOLDERS)):
            pytest.skip("Claude Code would read this machine's managed settings")
        packages = Path(os.environ["CLAUDE_ORACLE"]).resolve() / "node_modules/@anthropic-ai"
        self.program = min(packages.glob("claude-code-*/claude"))
        self.home = folder / "user"
        self.config = self.home / ".claude"
        self.project = folder / "project"
        for made in (self.config, self.project):
            made.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def environment(self, *script):
        """Yield the whole environment to run it in, and the requests that it then makes."""
        with scripted_server("/v1/messages", _messages_stream, script) as (address, requests):
            variables = {
                "HOME": str(self.home),
                "PATH": f"{self.program.parent}:/usr/bin:/bin",
                "CLAUDE_CONFIG_DIR": str(self.config),
                "ANTHROPIC_BASE_URL": address,
                "ANTHROPIC_API_KEY": "dummy",
            }
            yield variables | QUIET, requests

    def talk(self, *script, prompt="hi", cwd=None, flags=(), env=None):
        """Hold one conversation. A step is text, a `Call`, or a list of calls made together."""
        with self.environment(*script) as (variables, requests):
            ran = subprocess.run(
                [self.program, "-p", prompt, "--output-format", "stream-json", "--verbose", *flags],
                cwd=cwd or self.project,
                env=variables | (env or {}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=180,
            )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return Conversation(requests, [json.loads(line) for line in ran.stdout.split("\n") if line])
