"""Which calls the gate has a say in, and what happens to them when memtend is broken."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from memtend.core import limits
from memtend.core.files import locked
from tests.agent.hooks.gated import INDEX, id_in


@pytest.mark.parametrize(
    "path",
    [
        "CLAUDE.local.md",
        "api/AGENTS.md",
        "src/../.claude/rules/style.md",
        ".claude/commands/ship.md",
        "../user/.claude/CLAUDE.md",
        "~/.claude/skills/fire/SKILL.md",
        "short/new.md",
        "../shared/fire/SKILL.md",
        "../elsewhere/new.md",
    ],
)
def test_a_guarded_file_waits_however_it_is_reached(gated, tmp_path, path):
    (gated.project / "short").symlink_to(gated.memory)
    gated.put(gated.settings, json.dumps({"autoMemoryDirectory": str(tmp_path / "elsewhere")}))
    for folder in (tmp_path / "shared/fire", gated.project / ".claude/skills"):
        folder.mkdir(parents=True)
    (gated.project / ".claude/skills/fire").symlink_to(tmp_path / "shared/fire")
    assert id_in(gated.write(path, "Use tabs.\n")) == gated.items()[0]["id"]


@pytest.mark.parametrize(
    "path", ["src/memory/MEMORY.md", "skills/a/SKILL.md", "CLAUDE.md.bak", ".claude/x.json", "a\0"]
)
def test_any_other_file_passes(gated, path):
    assert gated.write(path, "See CLAUDE.md") is None


@pytest.mark.parametrize(
    "line",
    [
        "echo hi >> CLAUDE.md",
        "cat > 'MEMORY_DIR/new.md' <<'END'\nit's text\nEND",
        "cd 'MEMORY_DIR' && sed -i s/a/b/ MEMORY.md",
        "D='MEMORY_DIR'; printf x | tee -a \"$D/MEMORY.md\"",
        "bash -c 'rm -r ~/.claude/skills/fire'",
        "cp /tmp/CLAUDE.md .",
        "sed -i s/a/b/ *.md",
        "mv CLAUDE.md old.md",
        "git rm -f CLAUDE.md",
        "git mv CLAUDE.md old.md",
        "rm -rf .claude/",
        "mv .claude /tmp",
        "rm -r 'MEMORY_DIR/..'",
        "memtend --agent claude approve 7dba",
        "ls; uv run python -m memtend trim apply all",
    ],
)
def test_a_command_that_plainly_writes_memory_or_decides_is_turned_back(gated, line):
    (gated.project / ".claude/skills").mkdir(parents=True)
    (gated.project / "CLAUDE.md").touch()
    line = line.replace("MEMORY_DIR", str(gated.memory))
    assert gated.call("Bash", command=line).startswith("Not run")


@pytest.mark.parametrize(
    "line",
    [
        "cat CLAUDE.md > notes.txt 2>&1",
        "sed -n 1,5p CLAUDE.md; cp CLAUDE.md backup.md",
        "git commit -m 'echo hi > CLAUDE.md; memtend approve'",
        "cat > notes.txt <<END\necho hi > CLAUDE.md\nEND",
        "grep memtend undo # > CLAUDE.md",
        "memtend review --list; memtend trim; memtend approve --help",
        "echo 'never closed",
        "git rm --cached CLAUDE.md",
        "mv settings.json .claude; rm -rf api build .claude/worktrees other/.claude",
    ],
)
def test_any_other_command_passes(gated, line):
    gated.put(gated.project / ".claude/rules/a.md", "")
    gated.put(gated.project / "api/CLAUDE.md", "")
    assert gated.call("Bash", command=line) is None


def test_a_skills_notebook_is_not_changed_by_cell(gated):
    assert "Use Write" in gated.call("NotebookEdit", notebook_path=".claude/skills/a/b.ipynb")
    assert gated.call("NotebookEdit", notebook_path="b.ipynb") is None


def test_the_queue_is_not_the_agents_to_write(gated, tmp_path):
    record = next((tmp_path / "state").rglob(f"{gated.remember('kiln', 'Hot.')}.json"))
    assert "only the user changes" in gated.write(record, "{}")


def test_a_held_lock_stops_a_memory_write_and_no_other(gated, tmp_path, monkeypatch):
    gated.do("status")
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    with locked(next((tmp_path / "state").rglob("lock"))):
        assert "Nothing was written" in gated.write(gated.index, INDEX + "- More.\n")
        assert gated.write("app.py", "") is None


def sent(command, gated, tool, /, **given):
    call = {"hook_event_name": "PreToolUse", "cwd": str(gated.project), "tool_name": tool}
    text = json.dumps(call | {"tool_input": given})
    return subprocess.run(command, input=text, capture_output=True, text=True, cwd=gated.project)


def test_an_ordinary_edit_imports_only_the_standard_library(gated):
    command = [sys.executable, "-X", "importtime", "-m", "memtend", "hook", "claude"]
    ran = sent(command, gated, "Write", file_path="app.py", content="")
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert (ran.returncode, ran.stdout) == (0, "")
    assert imported.isdisjoint({"msgspec", "typing", "argparse", "memtend.client", "memtend.core"})


def test_input_that_is_no_call_is_an_error_that_blocks_nothing():
    command = [sys.executable, "-m", "memtend", "hook", "claude"]
    ran = subprocess.run(command, input="[", capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (1, "")
    assert "JSON" in ran.stderr and "Traceback" not in ran.stderr


def test_with_its_environment_deleted_it_stops_only_memory_writes(gated, tmp_path, monkeypatch):
    link = tmp_path / "it's gone"
    link.symlink_to(sys.prefix)
    python = link / os.path.relpath(sys.executable, sys.prefix)
    monkeypatch.setattr(sys, "executable", str(python))
    gated.put(gated.settings, json.dumps({"autoMemoryDirectory": str(tmp_path / "mémoire")}))
    gated.put(gated.project / "json.py", "raise SystemExit('the project was imported')")
    gated.do("install", "claude")
    [group] = json.loads(gated.settings.read_text())["hooks"]["PreToolUse"]
    command = [shutil.which("sh"), "-c", group["hooks"][0]["command"]]

    def reply(tool, **given):
        ran = sent(command, gated, tool, **given)
        assert ran.returncode == 0
        return ran.stdout and json.loads(ran.stdout)["hookSpecificOutput"]

    told = reply("Write", file_path=str(gated.rules), content="- Use tabs.\n")
    assert "waits for the user" in told["permissionDecisionReason"]
    link.unlink()
    for path in (gated.index, "CLAUDE.md", tmp_path / "mémoire/a.md", ".claude/skills/a/SKILL.md"):
        assert reply("Write", file_path=str(path), content="")["permissionDecision"] == "deny"
    assert reply("Bash", command='echo "x" >> CLAUDE.md')["permissionDecision"] == "deny"
    lookalike = json.dumps({"file_path": str(gated.index)})
    for path in ("src/memory/a.md", "MY-CLAUDE.md", "CLAUDE.md.bak"):
        assert reply("Write", file_path=str(gated.project / path), content=lookalike) == ""
    assert reply("Bash", command="cat CLAUDE.md > out.txt") == ""
    checks = gated.run("doctor").data["checks"]
    assert any(c["status"] == "problem" and "is gone" in c["message"] for c in checks)
