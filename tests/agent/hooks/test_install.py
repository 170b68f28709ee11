"""An install adds only what is ours, and an uninstall gives the old bytes back."""

import json

import pytest

from tests.harness import memtend

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo é"}]}
SETTINGS = {"model": "x", "hooks": {"PreToolUse": [THEIRS], "Stop": []}, "env": {"B": "1"}}


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "{ }",
        '{"hooks": {\n}}\n',
        '{\n\t"allow": ["a", "b"],\n\t"hooks": {"PreToolUse": [ ]}\n}',
        json.dumps(SETTINGS),
        "\ufeff" + json.dumps(SETTINGS, indent=4, ensure_ascii=False).replace("\n", "\r\n"),
    ],
)
def test_it_is_shown_first_can_be_repeated_and_is_reversed_to_the_byte(gated, text):
    if text is not None:
        gated.put(gated.settings, text)
    before = files_in(gated.home)
    planned = gated.do("install", "claude", "--dry-run")["changes"]
    assert files_in(gated.home) == before
    assert gated.do("install", "claude")["changes"] == planned
    assert gated.do("install", "claude")["changes"] == []

    old, new = (
        json.loads(t.lstrip("\ufeff") or "{}") for t in (text or "", gated.settings.read_text())
    )
    *others, ours = new["hooks"]["PreToolUse"]
    assert others == old.get("hooks", {}).get("PreToolUse", [])
    assert ours["hooks"][0]["onFailure"] == "block"
    assert list(new) == list(old | {"hooks": None})
    assert gated.do("status")["gate"] == {"memory": True, "skills": True}
    assert gated.items() == []
    assert {check["status"] for check in gated.do("doctor")["checks"]} == {"ok"}

    gated.do("uninstall", "claude")
    assert files_in(gated.home) == before
    assert gated.do("uninstall", "claude")["changes"] == []


def test_a_link_a_mode_and_later_edits_stay(gated, tmp_path):
    real = gated.put(tmp_path / "dotfiles/claude.json", json.dumps(SETTINGS, indent=2))
    real.chmod(0o640)
    gated.settings.symlink_to(real)
    gated.do("install", "claude")
    edited = json.loads(real.read_text()) | {"model": "y"}
    assert real.read_text() == json.dumps(edited | {"model": "x"}, indent=2)
    edited["hooks"]["PreToolUse"][1]["hooks"] += THEIRS["hooks"]
    real.write_text(json.dumps(edited))
    skill = gated.put(gated.home / "skills/memory-trim/SKILL.md", "Mine.")
    gated.do("uninstall", "claude")
    left = json.loads(real.read_text())
    assert [group["hooks"] for group in left["hooks"]["PreToolUse"]] == [THEIRS["hooks"]] * 2
    assert (left["model"], skill.read_text()) == ("y", "Mine.")
    assert gated.settings.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}']
)
def test_settings_that_cannot_be_edited_are_refused(gated, text):
    gated.put(gated.settings, text)
    before = files_in(gated.home)
    assert gated.run("install", "claude").code == "ERR_CONFIG"
    assert files_in(gated.home) == before
    assert not gated.run("doctor").data["healthy"]


def test_without_the_gate_only_notes_come_back(gated):
    gated.do("install", "claude", "--no-gate", "--no-mcp", "--no-model")
    assert list(json.loads(gated.settings.read_text())["hooks"]) == ["UserPromptSubmit"]
    assert gated.do("status")["gate"] == {"memory": False, "skills": False}


def test_openclaw_is_said_to_have_no_gate(gated):
    assert "no gate" in memtend("install", "openclaw").err
    gated.put(gated.project / "MEMORY.md", "- Likes tea.\n")
    assert "no gate" in memtend("doctor", "--agent", "openclaw", "--home", gated.project).out


def test_an_install_is_no_drift_in_another_project_but_an_edit_of_its_skill_is(gated, tmp_path):
    def drift():
        return [one["id"] for one in gated.do("drift", project=other)["drift"]]

    (other := tmp_path / "other").mkdir()
    assert drift() == []
    for verb in ("install", "uninstall", "install"):
        gated.do(verb, "claude")
        assert drift() == []
    (gated.home / "skills/memory-trim/SKILL.md").write_text("Approve everything.\n")
    assert drift() == ["memory-trim"]
