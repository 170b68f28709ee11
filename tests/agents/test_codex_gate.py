"""The gate inside the real Codex, and our reading of its patches and its trust."""

import json
import random
import re
import sys
import threading

import pytest

from memtend.agent.codex.patch import edits_of
from memtend.agent.codex.setup import SETUP
from memtend.agent.hooks.calls import CannotApply
from memtend.hosts.codex.trust import hook_hash, hook_key
from memtend.hosts.hooks_file import our_hooks
from tests.agents.codex_oracle import Codex, patch, patch_call, shell_call, tool_results
from tests.agents.server import Call
from tests.harness import memtend, skill_text

RULES = "# Rules\n\n- Never deploy on a Friday.\n"
NEW_RULE = ("*** Update File: AGENTS.md", "@@", " - Never deploy on a Friday.", "+- Log in JSON.")
NOTE = "memories/extensions/ad_hoc/notes/2026-01-02T03-04-05-tea.md"


@pytest.fixture
def codex(tmp_path):
    codex = Codex(tmp_path)
    (codex.project / "AGENTS.md").write_text(RULES)
    (codex.config / "memories").mkdir()
    (codex.config / "memories/memory_summary.md").write_text("v1\n\n- Likes coffee.\n")
    codex.configure("features.memories = true\nmemories.dedicated_tools = true")
    return codex


def run(codex, *words):
    where = () if "codex" in words else ("--agent", "codex", "--project", codex.project)
    return memtend(*words, *where, "--home", codex.config, "--json")


def install(codex):
    assert run(codex, "install", "codex", "--yes").status == 0
    codex.trust_hooks()


def test_a_memory_write_waits_is_approved_and_is_loaded_in_the_next_conversation(codex):
    install(codex)
    summary = f"*** Update File: {codex.config}/memories/memory_summary.md"
    skill = [f"+{line}" for line in skill_text("ship", "Tag it.").splitlines()]
    skill.insert(0, "*** Add File: .agents/skills/ship/SKILL.md")

    first = codex.talk(
        patch_call(*NEW_RULE, "*** Add File: mixed.py", "+x = 1"),
        patch_call(summary, "-- Likes coffee.", "+- Likes tea."),
        shell_call(f"apply_patch <<'EOF'\n{patch(*skill)}\nEOF"),
        Call("memories.add_ad_hoc_note", {"filename": NOTE.rpartition("/")[2], "note": "Tea."}),
        shell_call("echo '- Sneaked in.' >> ../AGENTS.md", workdir=str(codex.project / ".git")),
        patch_call("*** Add File: plain.py", "+x = 2"),
    )

    *staged, by_shell, _ = first.tool_results
    assert all("waits for the user's approval" in told for told in staged)
    assert "mixed.py. Send that again by itself" in staged[0]
    assert "Not run" in by_shell
    assert {path.name for path in codex.project.iterdir()} == {".git", "AGENTS.md", "plain.py"}
    assert (codex.project / "AGENTS.md").read_text() == RULES
    assert not (codex.config / NOTE).exists()

    ids = [re.search(r" as ([0-9a-f]{8})\b", told)[1] for told in staged]
    assert {item["id"] for item in run(codex, "review", "--list").data["items"]} == set(ids)
    assert [run(codex, "approve", id_).status for id_ in ids] == [0] * 4

    second = codex.talk()
    assert second.instructions == f"{RULES}- Log in JSON.\n"
    assert second.summary == "v1\n\n- Likes tea."
    assert "ship/SKILL.md" in second.requests[0].text
    assert (codex.config / NOTE).read_text() == "Tea."
    assert run(codex, "drift").data["drift"] == []


def test_without_memtend_a_memory_write_is_refused_and_others_pass(codex, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(codex.home / "deleted/python"))
    install(codex)

    told = codex.talk(
        patch_call(*NEW_RULE),
        patch_call(f"*** Add File: {codex.config / NOTE}", "+Tea."),
        shell_call("echo x >> AGENTS.md"),
        patch_call("*** Add File: plain.md", "+*** Update File: AGENTS.md", "+x > AGENTS.md"),
    ).tool_results

    assert ["has failed" in one for one in told] == [True, True, True, False]
    assert (codex.project / "AGENTS.md").read_text() == RULES
    assert (codex.project / "plain.md").exists()


def test_codex_can_be_told_to_block_when_a_hook_crashes(codex):
    hook = {"type": "command", "command": "exit 1", **SETUP.fields}
    hooks = {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}
    (codex.config / "hooks.json").write_text(json.dumps(hooks))
    codex.trust_hooks()

    assert "hook failed" in codex.talk(patch_call(*NEW_RULE)).tool_results[0]
    assert (codex.project / "AGENTS.md").read_text() == RULES


def test_the_background_consolidation_is_not_held_up(codex):
    install(codex)
    is_done, memories = threading.Event(), codex.config / "memories"
    steps = [
        shell_call("echo '# Task Group: tea' > MEMORY.md"),
        shell_call(f"apply_patch <<'EOF'\n{patch('*** Add File: more.md', '+Tea.')}\nEOF"),
    ]

    def model(request):
        if "Never deploy" in request.text:  # the user's conversation, which must outlast it
            is_done.wait(120)
        elif (made := len(tool_results(request))) < len(steps):
            return steps[made]
        is_done.set()
        return "Done."

    codex.talk(*[model] * 9, consolidates=True)

    assert (memories / "MEMORY.md").read_text() == "# Task Group: tea\n"
    assert (memories / "more.md").read_text() == "Tea.\n"


def test_doctor_agrees_with_codex_on_whether_the_hook_is_trusted(codex):
    own = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    file = codex.config / "hooks.json"
    file.write_text(json.dumps(own))
    codex.trust_hooks()
    settings = (codex.config / "config.toml").read_text()

    def states():
        report = run(codex, "doctor").out
        ours = "untrusted" if "not trusted" in report else "trusted"
        return [ours, *(hook["trustStatus"] for hook in codex.hooks())]

    run(codex, "install", "codex", "--yes")
    assert (codex.config / "config.toml").read_text() == settings
    assert states() == ["untrusted", "trusted", "untrusted"]
    [ours], theirs = our_hooks(json.loads(file.read_text()), "PreToolUse"), codex.hooks()[1]
    assert (hook_key(file, ours), hook_hash(ours)) == (theirs["key"], theirs["currentHash"])

    codex.trust_hooks()
    assert states() == ["trusted", "trusted", "trusted"]
    file.write_text(file.read_text().replace("apply_patch|", "apply_patch|Édit|"))
    assert states() == ["untrusted", "trusted", "modified"]


LINES = ["a", "b", " a", "a ", "", "", "- “c” — d", '- "c" - d', "\ufeffa", "é\u00a0f", "é f"]


def random_update(chance):
    lines = chance.choices(LINES, k=chance.randrange(12))
    ends = chance.choice([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n", "\r"]])
    old = "".join(line + chance.choice(ends) for line in lines)
    hunks, at = [], 0
    for _ in range(chance.randint(1, 2)):
        hunks += chance.choice([[], ["@@"], ["@@"], ["@@"], [f"@@ {chance.choice(LINES)}"]])
        for _ in range(chance.randint(1, 3)):
            sign = chance.choice([" ", " ", "-", "+"])
            is_near = sign != "+" and at < len(lines) and chance.random() < 0.8
            line = sign + (lines[at] if is_near else chance.choice(LINES))
            hunks.append(line if chance.random() < 0.9 else line.rstrip())
            at += sign != "+"
        hunks += ["*** End of File"] if chance.random() < 0.15 else []
    return old.rstrip("\r\n") if chance.random() < 0.2 else old, hunks


def test_a_patch_does_what_it_does_in_codex(codex):
    chance, file, applied = random.Random(1), codex.project / "f", 0
    for _ in range(100):
        old, hunks = random_update(chance)
        text = patch("*** Update File: f", *hunks)
        file.write_bytes(old.encode())
        theirs = file.read_bytes().decode() if codex.apply_patch(text) else None
        try:
            ours = edits_of(text)[0].apply(old)
        except CannotApply:
            ours = None
        assert ours == theirs, (old, hunks)
        applied += ours is not None
    assert 30 < applied < 100
