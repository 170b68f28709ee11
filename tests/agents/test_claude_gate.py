"""The installed hooks, in the real Claude Code."""

import os
import sys

from memtend.agent.hooks import calls
from memtend.agent.hooks.answer import answer
from tests.agent.hooks.gated import topic
from tests.agents.server import Call
from tests.harness import memtend

LINE = "- [Kiln](kiln.md) — the quokka kiln's firing\n"


def test_a_write_waits_is_approved_and_loads_and_a_parked_note_comes_back(
    claude, tmp_path, monkeypatch
):
    def do(*words):
        where = ["--agent", "claude", "--home", claude.config, "--project", claude.project]
        ran = memtend(*words, *where, "--json")
        assert ran.status == 0, ran.out
        return ran.data

    def write(path, content):
        return Call("Write", {"file_path": str(path), "content": content})

    environment = tmp_path / "environment"
    environment.symlink_to(sys.prefix)
    python = environment / os.path.relpath(sys.executable, sys.prefix)
    monkeypatch.setattr(sys, "executable", str(python))
    do("install", "claude")
    slug = "".join(c if c.isascii() and c.isalnum() else "-" for c in str(claude.project))
    memory, flags = claude.config / "projects" / slug / "memory", ["--allowedTools=Write,Bash"]

    first = claude.talk(
        write(memory / "kiln.md", topic("kiln", "The kiln is fired at 1240 degrees.")),
        write(memory / "MEMORY.md", LINE),
        write(memory / "glaze.md", topic("glaze", "The celadon glaze needs 3% wombat ash.")),
        write(claude.project / "app.py", "print(1)\n"),
        Call("Bash", {"command": "echo '- Use tabs.' >> CLAUDE.md"}),
        "Done.",
        flags=flags,
    )
    assert first.memory_folder == memory and "memory-trim" in first.preloaded
    assert all("waits for the user's approval" in told for told in first.tool_results[:3])
    assert not list(memory.glob("*.md")) and not (claude.project / "CLAUDE.md").exists()
    assert (claude.project / "app.py").exists()
    waiting = {item["target"]: item["id"] for item in do("review", "--list")["items"]}
    assert waiting.keys() == {"MEMORY.md", "memory/glaze.md"}
    do("approve", waiting["MEMORY.md"])
    do("approve", waiting["memory/glaze.md"], "--park")

    question = "What does the celadon glaze need?"
    second = claude.talk("Ash.", prompt=question)
    assert "quokka" in second.preloaded
    assert "wombat" in second.preloaded.partition("<memtend-notes>")[2]
    assert do("review", "--list")["items"] == []
    [log] = (path for path in memory.parent.glob("*.jsonl") if "Ash." in path.read_text())
    again = calls.Call("UserPromptSubmit", "", {}, str(claude.project), "", question, str(log))
    assert answer("claude", again, str(claude.config)) is None, "a conversation gets a note once"

    environment.unlink()
    third = claude.talk(
        write(memory / "clay.md", topic("clay", "Stoneware.")),
        write(claude.project / "other.py", "print(2)\n"),
        "Done.",
        flags=flags,
    )
    assert "has failed" in third.tool_results[0] and not (memory / "clay.md").exists()
    assert (claude.project / "other.py").exists()
