"""A project with one over-full file of Claude Code's, Codex's or OpenClaw's, for trim's tests."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from memtend.hosts.find import locate
from tests.harness import RULE, TODAY, memtend

_SYLLABLES = ("ba", "de", "ki", "lo", "mu", "na", "pe", "ri", "so", "tu")


def word(number):
    return "".join(_SYLLABLES[int(digit)] for digit in f"{number:03}")


def detail(number):
    """An entry that the rules know for look-up detail. None is like another."""
    name = word(number)
    return f"{name.title()} is at /srv/{name}/volumes/{name}-{number:04}/current/{name}.sqlite."


def sections(count, size):
    """Give headed lists of detail."""
    return "# Notes\n\n" + "".join(
        f"## {word(900 + part).title()} hosts\n\n"
        + "".join(f"- {detail(part * size + n)}\n" for n in range(size))
        + "\n"
        for part in range(count)
    )


@dataclass
class Project:
    agent: str
    folder: Path
    work: str = "work"

    def __post_init__(self):
        self.home = self.folder / "user" / f".{self.agent}"
        self.root = self.home / "workspace" if self.agent == "openclaw" else self.folder / self.work
        for folder in (self.home, self.root):
            folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q")
        self.name = "AGENTS.md" if self.agent == "codex" else "MEMORY.md"
        self.file = self.root / self.name
        if self.agent == "claude":
            slug = re.sub("[^A-Za-z0-9]", "-", str(self.root))
            self.file = self.home / "projects" / slug / "memory" / self.name

    @property
    def host(self):
        return locate(self.home, self.agent, project=self.root)

    def overfill(self):
        """Write the file past the agent's cap, with a rule where it is cut."""
        if self.agent == "claude":
            spaced = sections(3, 34).replace(".\n", ".\n\n")
            return self.put(self.file, f"{spaced}- {RULE}\n")
        self.put(self.home / "config.toml", "project_doc_max_bytes = 1500\n")
        self.put(self.home / "openclaw.json", "{agents: {defaults: {bootstrapMaxChars: 1500}}}")
        if self.agent == "codex":
            return self.put(self.file, f"{sections(4, 8)}- {RULE}\n")
        *start, last = sections(4, 8).split("## ")
        return self.put(self.file, f"{'## '.join(start)}- {RULE}\n\n## {last}".rstrip())

    def put(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def git(self, *words):
        who = ("-c", "user.name=T", "-c", "user.email=t@example.com")
        return subprocess.check_output(["git", *who, *words], cwd=self.root, text=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")

    def text(self, *words):
        options = ("--agent", self.agent, "--home", self.home, "--project", self.root)
        return memtend(*options, "--now", TODAY, *words)

    def run(self, *words):
        ran = self.text(*words, "--json")
        assert ran.status == 0, ran.out
        return ran.data

    def propose(self, *flags):
        return self.run("trim", "--force", *flags)

    def squeeze(self, *flags):
        """Propose with so little room that all detail has to move."""
        self.run("config", "set", "memtend.budget", "100")
        return self.propose("--target", "1", *flags)

    def apply_menu(self, proposal):
        answers = [line for line in proposal["menu"] if line.startswith("apply")]
        return self.run("trim", "apply", ", ".join(answers))

    def item(self, proposal, store, index):
        return next(i for i in proposal["entries"] if (i["store"], i["index"]) == (store, index))

    def flags(self, *categories):
        flags = self.run("audit")["flags"]
        return [(f["store"], f["index"]) for f in flags if f["category"] in categories]

    def files(self):
        """Give the bytes of each of the owner's files."""
        paths = {*self.root.rglob("*"), *self.home.rglob("*")}
        return {p: p.read_bytes() for p in paths if p.is_file() and ".git" not in p.parts}


def moves(proposal):
    return [item for item in proposal["entries"] if item["verdict"] == "MOVE"]
