"""A config folder and a project on disk, for the tests of Claude Code's host."""

import json
import subprocess
from pathlib import Path

from memtend.hosts.claude.places import slug
from memtend.hosts.find import locate
from tests.harness import TODAY, memtend


class Folders:
    def __init__(self, config, project):
        self.config, self.project = config, project
        self.memory = config / "projects" / slug(project) / "memory"
        for folder in (config, project):
            folder.mkdir(parents=True, exist_ok=True)

    def path(self, name):
        """`global/` is the config folder, `memory/` is auto-memory, and the rest is the project."""
        top, _, rest = name.partition("/")
        folder = {"global": self.config, "memory": self.memory}.get(top)
        return folder / rest if folder else self.project / name

    def put(self, files):
        """A content is text, bytes, a dict to save as JSON, or a Path to link to."""
        for name, content in files.items():
            path = self.path(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                text = json.dumps(content) if isinstance(content, dict) else content
                path.write_bytes(text.encode() if isinstance(text, str) else text)
        return self

    def git(self, *words):
        author = ("-c", "user.name=A", "-c", "user.email=a@b.example")
        subprocess.run(["git", *author, *words], cwd=self.project, check=True, capture_output=True)

    def make_repository(self):
        self.git("init")
        self.git("commit", "--allow-empty", "-m", "Start")
        return self

    def host(self, folder="."):
        return locate(self.config, "claude", project=self.project / folder)

    def run(self, *words):
        where = ("--agent", "claude", "--home", self.config, "--project", self.project)
        return memtend(*where, "--now", TODAY, "--json", *words)
