"""Claude Code, OpenClaw and Codex in their usual places, below the test's own HOME."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from memtend.hosts.find import locate
from tests.harness import TODAY, memtend


@dataclass(frozen=True)
class Setup:
    agent: str
    home: Path
    project: Path
    memory: Path
    """The folder of what the agent writes itself."""
    instructions: Path

    @property
    def host(self):
        return locate(self.home, self.agent, project=self.project)

    @property
    def flags(self):
        return ["--agent", self.agent, "--home", str(self.home), "--project", str(self.project)]

    def command(self, *words):
        return [sys.executable, "-m", "memtend", *self.flags, *words]

    def text(self, *words):
        return memtend(*self.flags, "--now", TODAY, *words)

    def run(self, *words):
        return self.text("--json", *words)

    def drift(self):
        return {one["id"]: one for one in self.run("drift").data["drift"]}

    def lost(self, words):
        """Give the id of the one lost entry that has these words."""
        parts = (part for one in self.drift().values() for part in one.get("parts", ()))
        [id_] = (part["id"] for part in parts if words in part["text"])
        return id_


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def set_up(agent, name="shop"):
    home, project = Path.home() / f".{agent}", Path.home() / name
    if agent == "openclaw":
        project = home / "workspace"
        memory = project / "memory"
    elif agent == "claude":
        memory = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"
        put(Path.home() / ".claude.json", json.dumps({"projects": {str(project): {}}}))
    else:
        memory = home / "memories"
        trusted = f'[projects."{project}"]\ntrust_level = "trusted"\n'
        put(home / "config.toml", f"[features]\nmemories = true\n{trusted}")
    memory.mkdir(parents=True)
    instructions = project / ("CLAUDE.md" if agent == "claude" else "AGENTS.md")
    put(instructions, "# Shop\n\n- Never deploy on a Friday.\n- The wiki is at wiki.example.\n")
    return Setup(agent, home, project, memory, instructions)
