"""Call every released command and tool once, as a script would, on a stored profile and corpus.

It uses nothing but the public surface, so that it runs on the release as it does on today's code.
"""

import io
import json
import shlex
import shutil
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from memtend.cli.app import run

SAVED = Path(__file__).with_name("format-1")
TIDES = "---\nname: tides\ndescription: Read the tide table.\n---\n\n1. Open /v1/tides.\n"


def printed(*words):
    """Give a command's exit code and standard output."""
    out = io.StringIO()
    with redirect_stdout(out), redirect_stderr(io.StringIO()):
        return run([str(word) for word in words]), out.getvalue()


def unpack_corpus(root):
    """Put the stored corpus into an empty git repository."""
    stream = (SAVED / "corpus.git-stream").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=root, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)
    shutil.copytree(SAVED / "corpus-state", root / ".memhtml", dirs_exist_ok=True)


class Tour:
    """`replies` has each command line's exit code and envelope."""

    def __init__(self, folder):
        self.folder, self.home, self.repo = folder, folder / "profile", folder / "corpus"
        self.options = ["--home", str(self.home), "--repo", str(self.repo), "--now", "2026-12-31"]
        self.replies = {}
        shutil.copytree(SAVED / "profile", self.home)
        subprocess.run(["git", "init", "-q", "-b", "main", self.repo], check=True)
        unpack_corpus(self.repo)

    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def __call__(self, line, **values):
        """Run a command line. `values` fill its {names}, which differ from run to run."""
        words = [word.format(**values) for word in shlex.split(line)]
        status, out = printed("--json", *self.options, *words)
        envelope = json.loads(out)
        while line in self.replies:
            line += " (again)"
        self.replies[line] = status, envelope
        return envelope.get("data")


def call_commands(call):
    for part in (_overview, _trim, _memory, _skills, _drift, _corpus, _set_up, _mistakes):
        part(call)


def _overview(call):
    for line in ("status", "audit", "review --list", "log --verify", "recall login --limit 3"):
        call(line)
    call("compare 'The port is 5432.' 'The port is 6432.'")
    call("compare --pairs {file}", file=call.file("pairs", '{"a": "Be brief.", "b": "Be brief."}'))


def _trim(call):
    call("pin")
    call("unpin 'MEMORY 1'")
    call("pin 'MEMORY 1'")
    call("hold 'moving servers'")
    call("trim")
    call("hold --lift")
    proposal = call("trim --force --target 70")["id"]
    call("trim show --proposal {id}", id=proposal)
    applied = call("trim apply 'MEMORY 2' --proposal {id}", id=proposal)
    call("undo {event}", event=applied["events"][0])


def _memory(call):
    call("memory list --target memory")
    first = call("memory add 'Deploys need two approvals.' --origin assistant_tool")["id"]
    call("memory pending")
    digest = call("memory diff {id}", id=first)["digest"]
    call("memory approve {id} --expect {digest}", id=first, digest=digest)
    second = call("memory replace 'two approvals' 'Deploys need one approval.'")["id"]
    third = call("memory remove 'two approvals'")["id"]
    call("memory approve {first} {second}", first=second, second=third)
    call("memory reject --inapplicable")
    batch = call.file("batch", '[{"action": "add", "content": "Reads Dutch."}]')
    fourth = call("memory batch --file {file} --target user", file=batch)["id"]
    call("memory reject {id} --reason 'not true'", id=fourth)
    call("memory approve --clean")


def _skills(call):
    def approve(line, **values):
        call("skills approve {id}", id=call(line, **values)["id"])

    text = call.file("SKILL.md", TIDES)
    created = call("skills create tides --file {file} --category sea", file=text)["id"]
    call("skills pending")
    call("skills diff {id}", id=created)
    call("skills approve {id}", id=created)
    approve("skills patch tides --find /v1/ --replace /v2/ --replace-all")
    approve("skills write-file tides references/ports.md --file {file}", file=text)
    for line in ("list --all", "search tide --limit 2", "show tides", "load tides --full"):
        call(f"skills {line}")
    call("skills read-asset tides references/ports.md")
    call("skills report tides --error 'the table is gone'")
    call("skills run hello")
    call("skills heal hello")
    patch = call("skills patch hello --find Hello. --replace Hi.")["id"]
    call("skills try {id}", id=patch)
    call("skills reject {id}", id=patch)
    for line in ("pin tides", "unpin tides", "restore old", "sweep --force --dry-run"):
        call(f"skills {line}")
    approve("skills remove-file tides references/ports.md")
    approve("skills edit tides --file {file}", file=text)
    approve("skills delete tides")


def _drift(call):
    call.file("profile/memories/USER.md", "Likes tea.")
    call.file("profile/skills/tea/SKILL.md", TIDES.replace("tides", "tea"))
    for line in ("drift", "status", "drift accept USER", "drift revert --all"):
        call(line)


def _corpus(call):
    call("corpus init")
    call("curate show curate/waiting")
    call("curate merge curate/waiting")
    written = call("corpus write --title 'Gate code' --claim 'It changes each April.' --tag garden")
    call("corpus read {path}", path=written["path"])
    call("corpus search gate code --limit 3")
    call("corpus check")
    call("curate run --model fake --ref curate/open --resume")
    call("curate discard curate/open")
    call("curate run --model fake --ref curate/new --dry-run")
    call("curate collapse --dry-run")
    call("curate collapse --model fake --ref curate/fold")
    call("session prune --older-than 1d --dry-run")
    call("undo")
    call("log")


def _set_up(call):
    call("init")
    call("config set memory.memory_char_limit 3000")
    call("config get memory.memory_char_limit")
    for line in ("install hermes --yes", "tick", "doctor", "uninstall hermes --yes"):
        call(line)
    call("completion bash")
    call("demo trim")
    shutil.rmtree(call("demo --keep")["home"])


def _mistakes(call):
    for line in ("nonsense", "memory", "audit --nonsense", "curate merge", "curate nonsense"):
        call(line)
    for line in ("skills show nobody", "memory diff ffffffff", "corpus read areas/nothing.html"):
        call(line)
    call("memory remove 'no such entry'")
    call("models fetch --from {folder}", folder=call.folder / "nothing")


TOOL_CALLS = {
    "memory_read": {"target": "memory"},
    "memory_write": {"action": "add", "target": "user", "content": "Reads Dutch."},
    "recall": {"query": "login", "limit": 3},
    "memory_audit": {},
    "trim_propose": {"force": True},
    "trim_show": {},
    "pending_status": {},
    "corpus_search": {"query": "pump", "limit": 3},
    "corpus_read": {"path": "resources/pump/watering-time.html"},
    "skill_list_docs": {"all": True},
    "skill_search": {"query": "hello"},
    "skill_load": {"name": "hello"},
    "skill_read_asset": {"name": "ports", "path": "references/list.md"},
    "skill_run": {"name": "hello", "args": {}},
    "skill_report": {"name": "ports", "error": "the list is old"},
    "skill_create": {"name": "tides", "content": TIDES},
    "skill_edit": {"name": "ports", "content": TIDES.replace("name: tides", "name: ports")},
    "skill_patch": {"name": "ports", "find": "Open", "replace": "Read"},
    "skill_write_file": {"name": "ports", "path": "references/new.md", "content": "Calais"},
    "skill_remove_file": {"name": "ports", "path": "references/list.md"},
    "skill_delete": {"name": "ports"},
}
