"""Codex's side of the gate, without Codex."""

import json
import os

import pytest

from memtend.agent.hooks.answer import answer
from memtend.agent.hooks.calls import Call
from memtend.hosts.codex.trust import hook_hash, hook_key
from memtend.hosts.hooks_file import our_hooks
from tests.agents.codex_oracle import patch
from tests.harness import FACT, RULE, memtend
from tests.hosts.test_codex import Place, bullets

ADD_A_FACT = patch("*** Update File: AGENTS.md", "@@", f"+- {FACT}")


@pytest.fixture
def place(tmp_path):
    place = Place(tmp_path)
    place.put("AGENTS.md", bullets(RULE))
    return place


def told(place, command, tool="apply_patch", cwd=None, transcript="log"):
    """Give what the agent is told, or "" if the call goes ahead."""
    where = str(cwd or place.project)
    call = Call("PreToolUse", tool, {"command": command}, where, "one", transcript=transcript)
    reply = answer("codex", call, str(place.home))
    return json.loads(reply)["hookSpecificOutput"]["permissionDecisionReason"] if reply else ""


def waiting(place):
    return [item["id"] for item in place.run("review", "--list").data["items"]]


@pytest.mark.parametrize(
    "path",
    [
        *("api/AGENTS.md", "api/../AGENTS.override.md", "TEAM.md", ".codex/skills/a/SKILL.md"),
        *("{home}/AGENTS.md", "{home}/memories/MEMORY.md", "{home}/skills/a/run.sh"),
        "{user}/.agents/skills/a/SKILL.md",
    ],
)
def test_a_write_to_memory_or_skills_waits(place, path):
    place.put("~/config.toml", 'project_doc_fallback_filenames = ["TEAM.md", ".", ""]')
    path = path.format(home=place.home, user=os.environ["HOME"])

    assert told(place, patch(f"*** Add File: {path}", "+Text.")).startswith("Staged")
    assert told(place, patch("*** Add File: memories/AGENTS.md.txt", f"+{path}")) == ""


def test_a_move_and_a_deletion_wait_as_one_and_can_be_undone(place):
    other = place.put("api/AGENTS.md", bullets(FACT))
    lines = "*** Update File: AGENTS.md", "*** Move to: web/AGENTS.md", "@@", "+- Ask first."
    told(place, patch(*lines, "*** Delete File: api/AGENTS.md"))

    [id_] = waiting(place)
    assert place.run("approve", id_).status == 0
    assert list(place.host.documents) == ["web/AGENTS.md"]
    assert (place.project / "web/AGENTS.md").read_text() == bullets(RULE, "Ask first.")
    assert place.run("drift").data["drift"] == []

    assert place.run("undo").status == 0
    assert list(place.host.documents) == ["AGENTS.md", "api/AGENTS.md"]
    assert other.read_text() == bullets(FACT)


def test_two_updates_of_one_file_in_a_patch_both_wait(place):
    update = "*** Update File: AGENTS.md"
    told(place, patch(update, f"+- {FACT}", update, f"-- {RULE}", "+- Ask first."))

    assert [place.run("approve", id_).status for id_ in waiting(place)] in ([0], [0, 0])
    assert (place.project / "AGENTS.md").read_text() == bullets("Ask first.", FACT)


def test_parked_text_stays_out_of_the_project_and_of_what_codex_regenerates(place):
    told(place, ADD_A_FACT)

    assert place.run("approve", *waiting(place), "--park").status == 0
    [note] = place.home.glob("project-notes/*/parked/*.md")
    assert FACT in note.read_text()


def test_a_patch_that_does_not_fit_stages_nothing(place):
    text = patch("*** Add File: api/AGENTS.md", "+a", "*** Update File: AGENTS.md", "-no such line")

    assert "Nothing was written. The lines of a hunk are not in AGENTS.md" in told(place, text)
    assert waiting(place) == []


@pytest.mark.parametrize(
    ("command", "start"),
    [
        (f"cd .. && apply_patch <<'EOF'\n{ADD_A_FACT}\nEOF\n", "Staged"),
        (f"cd '..' && applypatch '{ADD_A_FACT}'", "Staged"),
        (f"apply_patch <<EOF\n{ADD_A_FACT}\nEOF\nmake test", "Nothing was written. Send this"),
        (f"apply_patch <<E\n{patch('*** Add File: a', '+a')}\nE\nrm ../AGENTS.md", "Not run"),
        (f"apply_patch <<E\n{patch('*** Add File: a', '+a')}\nE\ncat ../AGENTS.md", ""),
        (f"cat > example.txt <<'EOF'\n{ADD_A_FACT}\nEOF", ""),
    ],
    ids=range(6),
)
def test_a_patch_through_the_shell(place, command, start):
    reason = told(place, command, "Bash", cwd=place.put("api/a.py", "").parent)

    assert reason.startswith(start) if start else not reason


def test_only_the_consolidation_may_write_in_the_memory_folder(place, monkeypatch):
    memories = place.remember(FACT).parent
    write = "echo a > MEMORY.md", "Bash", memories

    assert told(place, *write, transcript="")
    monkeypatch.chdir(memories)
    assert told(place, *write)
    assert not told(place, *write, transcript="")


def test_an_uninstall_warns_that_later_hooks_lose_their_trust(place):
    where = "codex", "--home", place.home, "--yes"
    assert "lets a write through if a hook crashes" in memtend("install", *where).err
    file = place.home / "hooks.json"
    hooks, own = json.loads(file.read_text()), {"hooks": [{"type": "command", "command": "true"}]}
    hooks["hooks"]["PreToolUse"].append(own)
    file.write_text(json.dumps(hooks))

    assert "Trust them again" in memtend("uninstall", *where).err
    assert json.loads(file.read_text()) == {"hooks": {"PreToolUse": [own]}}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("", "Codex trusts the hook"),
        ("enabled = false", "disabled"),
        ("[features]\nhooks = false", "features.hooks"),
    ],
)
def test_doctor_says_whether_codex_runs_the_hook(place, more, said):
    memtend("install", "codex", "--home", place.home, "--yes")
    assert "not trusted" in place.run("doctor").out
    (link := place.home.with_name("link")).symlink_to(place.home)
    [hook] = our_hooks(json.loads((link / "hooks.json").read_text()), "PreToolUse")
    table = f'[hooks.state."{hook_key(link / "hooks.json", hook)}"]'
    place.put("~/config.toml", f'{table}\ntrusted_hash = "{hook_hash(hook)}"\n{more}')

    assert said in place.run("doctor").out


@pytest.mark.parametrize(("spare", "is_starved"), [(0, False), (-1, True)])
def test_a_write_that_takes_a_deeper_files_room_is_warned_of(place, spare, is_starved):
    deeper = bullets("Never log card numbers.")
    place.put("api/AGENTS.md", deeper)
    budget = len((bullets(RULE, FACT) + deeper).encode()) + spare
    place.put("~/config.toml", f"project_doc_max_bytes = {budget}\n")
    told(place, ADD_A_FACT)

    (item,) = place.run("review", "--list").data["items"]

    assert any("api/AGENTS.md" in warning["message"] for warning in item["warnings"]) == is_starved
