"""A project and an agent's folder on disk, for tests of the agents that have projects."""

import subprocess
from pathlib import Path

from tests.harness import TODAY, memtend


def bullets(*entries):
    return "".join(f"- {entry}\n" for entry in entries)


class Project:
    def __init__(self, folder: Path, agent: str):
        self.agent, self.root, self.home = (
            agent,
            folder / "my projéct",
            folder / "user" / f".{agent}",
        )
        self.root.mkdir()
        self.home.mkdir(parents=True)
        self.git("init", "--quiet")

    def git(self, *words):
        subprocess.run(["git", *words], cwd=self.root, check=True)

    def put(self, name, text):
        """Write a file of the project, or with `global/` in front one of the agent's folder."""
        inner = str(name).removeprefix("global/")
        path = (self.root if inner == str(name) else self.home) / inner
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def run(self, *words):
        return memtend("--agent", self.agent, "--project", self.root, "--now", TODAY, *words)

    def flags(self):
        flags = self.run("audit", "--json").data["flags"]
        return [(flag["store"], flag["index"], flag["category"]) for flag in flags]
