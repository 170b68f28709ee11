"""A profile on disk and the real command line, for tests."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from memtend.cli.app import run
from memtend.hosts.hermes.host import Hermes
from memtend.store.copies import packs_in, read_pack

TODAY = "2026-09-14"
RULE = "Never deploy on a Friday."
FACT = "The wiki is at https://wiki.example."
HISTORY = "Yesterday I fixed the flaky login spec."
SCRATCH = "test entry, safe to delete"
MIXED = "Metrics are at http://stats.example:9090. Yesterday I restarted the exporter twice."
MIXED_TRIMMED = "Metrics are at http://stats.example:9090."
DETAIL = (
    "Archive layout: scans are in ~/archive/scans, sorted by year. Thumbnails are 300 px wide and "
    "live in ~/archive/thumbs. The catalogue is catalogue.sqlite, table items. Checksums are in "
    "~/archive/sums.txt."
)
# Assembled here, so that no scanner takes this file for a leak.
TOKEN = "gh" + "p_" + "Zq7Xk2Lm9Pw4Rt6Yv8Bn3Cd5Fg1Hj0Ks2Ae4"


def skill_text(name, body, description="Does a thing."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{body}"


def runnable_text(name, body, **block):
    fields = json.dumps(
        {"memtend": {"kind": "composed" if "steps" in block else "template", **block}}
    )
    return f"---\nname: {name}\ndescription: Does a thing.\nmetadata: {fields}\n---\n{body}"


def takes(*names, **types):
    """A schema in which the `names` are required texts, and the rest optional."""
    kinds = dict.fromkeys(names, "string") | types
    return {"properties": {name: {"type": kind} for name, kind in kinds.items()}, "required": names}


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def envelope(self):
        return json.loads(self.out)

    @property
    def data(self):
        return self.envelope["data"]

    @property
    def code(self):
        return self.envelope["code"]


def memtend(*words):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = run([str(word) for word in words])
    return Ran(status, out.getvalue(), err.getvalue())


class Home:
    def __init__(self, path: Path):
        self.path = path
        self.profile = Hermes(path)
        self.staged = 0
        (path / "memories").mkdir(parents=True, exist_ok=True)

    def file(self, store="MEMORY"):
        return self.path / "memories" / f"{store}.md"

    def write(self, *entries, store="MEMORY"):
        self.file(store).write_bytes("\n§\n".join(entries).encode())
        return self

    def entries(self, store="MEMORY"):
        text = self.file(store).read_bytes().decode()
        return text.split("\n§\n") if text else []

    def put(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def skill(self, name, body, description="Does a thing."):
        return self.put(f"skills/{name}/SKILL.md", skill_text(name, body, description))

    def runnable(self, name, body, **block):
        return self.put(f"skills/{name}/SKILL.md", runnable_text(name, body, **block))

    def show(self, name):
        return self.run("skills", "show", name).data["skill"]

    def create(self, name, text, *flags):
        return self.run("skills", "create", name, "--file", self.put("new.md", text), *flags)

    def ceiling(self, memory, user=1375):
        self.put(
            "config.yaml", f"memory:\n  memory_char_limit: {memory}\n  user_char_limit: {user}\n"
        )
        return self

    def text(self, *words):
        return memtend("--home", self.path, "--now", TODAY, *words)

    def run(self, *words):
        return self.text(*words, "--json")

    def command(self, *words):
        return [sys.executable, "-m", "memtend", "--home", str(self.path), "--now", TODAY, *words]

    def propose(self, *flags):
        ran = self.run("trim", "--force", *flags)
        assert ran.status == 0, ran.out
        return ran.data

    def verdicts(self, *flags):
        return [item["verdict"] for item in self.propose(*flags)["entries"]]

    def apply(self, words, *flags):
        return self.run("trim", "apply", words, *flags)

    def gate(self):
        self.run("init")
        return self

    def stage(self, subsystem, origin="assistant_tool", **payload):
        """Leave a record as Hermes does."""
        self.staged += 1
        record_id = f"{self.staged:08x}"[::-1]
        record = {"id": record_id, "subsystem": subsystem, "action": payload.get("action")}
        record |= {"summary": "", "origin": origin, "created_at": 1789e6 + self.staged}
        self.put(f"pending/{subsystem}/{record_id}.json", json.dumps(record | {"payload": payload}))
        return record_id

    def pending(self, subsystem="memory"):
        return self.run(subsystem, "pending").data["pending"]

    def usage(self):
        return json.loads((self.path / "skills/.usage.json").read_text())

    def theirs(self):
        """Every file that is not ours and not a lock, with its bytes."""
        files = (path for path in self.path.rglob("*") if path.is_file() and path.suffix != ".lock")
        named = {path.relative_to(self.path).as_posix(): path for path in files}
        return {n: p.read_bytes() for n, p in named.items() if not n.startswith("memtend/")}

    def ours(self):
        return stored_in(self.profile.state)


def stored_in(state):
    """The content of every file of ours, and of every copy in a pack."""
    files = (path for path in state.rglob("*") if path.is_file())
    packed = (data for pack in map(read_pack, packs_in(state / "packs")) for data in pack.values())
    return b"\n".join([*(path.read_bytes() for path in files), *packed])


def git(folder, *words):
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.org"]
    command = ["git", *identity, *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
