"""Runs the pinned Codex, which CODEX_ORACLE names, against a scripted server."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.agents.server import Call, Request, event_stream, scripted_server

MANAGED_FOLDER = "/etc/codex"
FEATURES_OFF = (
    *("apps", "plugins", "remote_plugin", "tool_suggest", "image_generation", "shell_snapshot"),
    *("daemon_auto_start", "daemon_updates", "api_key_model_discovery"),
    *("enable_request_compression", "system_proxy_fallback", "unbounded_connection_retries"),
)
SETTINGS = (
    'model="gpt-5.5"',  # a model that it knows, or there is no apply_patch
    'model_provider="scripted"',
    'cli_auth_credentials_store="file"',
    "check_for_update_on_startup=false",
    'web_search="disabled"',
    "analytics.enabled=false",
    "feedback.enabled=false",
    'otel.exporter="none"',
    'otel.metrics_exporter="none"',
    *(f"features.{name}=false" for name in FEATURES_OFF),
)


def patch(*lines):
    return "\n".join(("*** Begin Patch", *lines, "*** End Patch"))


def patch_call(*lines):
    return Call("apply_patch", {"input": patch(*lines)})


def shell_call(command, **more):
    return Call("exec_command", {"cmd": command, "login": False, **more})


def _item(step, number):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        return {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    namespace, _, name = step.tool.rpartition(".")
    call = {"name": name, "call_id": f"call_{number}"}
    if name == "apply_patch":
        return call | {"type": "custom_tool_call"} | step.arguments
    call |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    return call | {"namespace": namespace} if namespace else call


def _responses_stream(step, number):
    response = {"id": f"resp_{number}"}
    return event_stream(
        [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": _item(step, number)},
            {"type": "response.completed", "response": response},
        ]
    )


def tool_results(request):
    """What the model has been told of each call, in order."""
    outputs = (item for item in request.body["input"] if item["type"].endswith("call_output"))
    return [Request("", {"output": item["output"]}).text for item in outputs]


def _between(texts, start, end):
    found = (text.partition(start)[2].rpartition(end)[0] for text in texts if start in text)
    return next(found, "")


@dataclass
class Conversation:
    requests: list[Request]

    @property
    def _preloaded(self):
        items = self.requests[0].body["input"]
        return [part.get("text", "") for item in items for part in item.get("content") or ()]

    @property
    def instructions(self):
        """The text of the AGENTS files, as the model was sent it."""
        return _between(self._preloaded, "<INSTRUCTIONS>\n", "\n</INSTRUCTIONS>")

    @property
    def summary(self):
        whole = ["".join(self._preloaded)]  # it may come in several parts
        return _between(whole, "SUMMARY BEGINS =========\n", "\n========= MEMORY_SUMMARY ENDS")

    @property
    def tool_results(self):
        return tool_results(self.requests[-1])


class Codex:
    """The real program, with a fresh home and an empty checkout in `folder`."""

    def __init__(self, folder):
        if not os.environ.get("CODEX_ORACLE"):
            pytest.skip("set CODEX_ORACLE to the npm prefix that holds Codex")
        if os.path.exists(MANAGED_FOLDER):
            pytest.skip("Codex would read this machine's managed settings")
        packages = Path(os.environ["CODEX_ORACLE"]).resolve() / "node_modules/@openai"
        self.program = min(packages.glob("codex-*/vendor/*/bin/codex"))
        self.home = folder / "user"
        self.config = self.home / ".codex"
        self.project = folder / "project"
        self.config.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.environment = {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "CODEX_HOME": str(self.config),
            "MEMTEND_STATE": os.environ["MEMTEND_STATE"],
            "SCRIPTED_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def configure(self, text):
        """Add to config.toml."""
        with (self.config / "config.toml").open("a", encoding="utf-8") as file:
            file.write(f"\n{text}\n")

    def _command(self, address, *words):
        provider = f'name="s",base_url="{address}/v1",env_key="SCRIPTED_KEY",wire_api="responses"'
        settings = (*SETTINGS, f"model_providers.scripted={{{provider}}}")
        return [self.program, *(f"--config={setting}" for setting in settings), *words]

    def _run(self, command, cwd=None):
        return subprocess.run(
            command,
            cwd=cwd or self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def talk(self, *script, cwd=None, consolidates=False):
        """Hold one conversation. A step is text or a `Call`.

        Only one that Codex keeps a transcript of starts its background consolidation.
        """
        flags = ["--skip-git-repo-check", "--sandbox", "danger-full-access"]
        if not consolidates:
            flags.append("--ephemeral")
        with scripted_server("/v1/responses", _responses_stream, script) as (address, requests):
            ran = self._run(self._command(address, "exec", *flags, "hi"), cwd)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return Conversation(requests)

    def apply_patch(self, text):
        """Have its own code apply a patch in the project. Tell whether that worked."""
        return self._run([self.program, "--codex-run-as-apply-patch", text]).returncode == 0

    def hooks(self):
        """Ask its app server for each hook, with the key and the hash that trust it."""
        questions = [
            {"method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with scripted_server("/v1/responses", _responses_stream) as (address, _):
            command = self._command(address, "app-server")
            with subprocess.Popen(command, cwd=self.project, env=self.environment, **pipes) as app:
                for number, question in enumerate(questions):
                    app.stdin.write(json.dumps(question | {"id": number}).encode() + b"\n")
                    app.stdin.flush()
                    reply = next(r for r in map(json.loads, app.stdout) if r.get("id") == number)
        return reply["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        """Do what the owner does in Codex's own list of hooks."""
        for hook in (hook for hook in self.hooks() if hook["trustStatus"] == "untrusted"):
            key, value = json.dumps(hook["key"]), json.dumps(hook["currentHash"])
            self.configure(f"[hooks.state.{key}]\ntrusted_hash = {value}")
