import os
import time

import pytest

from memtend.trim import file_secrets
from tests.harness import DETAIL, TOKEN

PASSWORD = "Fjord!Lamp3"


def settle():
    time.sleep(0.06)  # a younger file is not remembered


def places(home):
    found = home.run("audit").data["skillSecrets"]
    return [(f["skill"], os.path.relpath(f["path"], home.path), f["lines"]) for f in found]


def test_a_skills_credentials_are_reported_by_file_and_line_and_never_shown(home):
    home.put(".env", "MAIL_PASSWORD=quiet-harbour-7\n")
    home.skill("push", f"Fetch first.\nPush with {TOKEN}.\n")
    home.put("skills/push/references/box.md", f"# Box\r\nSSH root: {PASSWORD}\r\n")
    home.put("skills/push/scripts/mail.sh", "set -e\n\nsend quiet-harbour-7\n")
    home.put("skills/push/run.ps1", "").write_text(f"push {TOKEN}", "utf-16")
    settle()
    for _ in range(2):
        assert places(home) == [
            ("push", "skills/push/SKILL.md", [7]),
            ("push", "skills/push/run.ps1", [1]),
            ("push", "skills/push/references/box.md", [2]),
            ("push", "skills/push/scripts/mail.sh", [3]),
        ]
    ran = home.text("audit")
    assert "Skill push holds a credential (GitHub token)" in ran.err
    saved = [*home.profile.cache.glob("*.json"), *home.profile.state.glob("audits/*")]
    everything = "".join([ran.out, ran.err, home.run("audit").out, *(p.read_text() for p in saved)])
    assert not any(value in everything for value in (TOKEN, PASSWORD, "quiet-harbour-7"))


def test_what_is_no_leak_is_not_reported(home):
    home.skill("push", "Read the token from $PUSH_TOKEN.")
    home.put("skills/push/.env", f"PUSH_TOKEN={TOKEN}\n")
    home.put("skills/push/scripts/push.py", 'token = os.environ["PUSH_TOKEN"]\n')
    home.put("skills/push/assets/logo.png", f"\0\0{TOKEN}")
    os.mkfifo(home.path / "skills/push/pipe")
    (home.path / "skills/push/gone").symlink_to("nowhere")
    assert home.run("audit").data["warnings"] == []


def test_archived_and_nested_skills_are_searched_once(home):
    home.skill("outer", "Nothing.")
    home.put("skills/outer/inner/SKILL.md", f"---\nname: inner\ndescription: x\n---\n{TOKEN}")
    home.put("skills/.archive/old/SKILL.md", f"---\nname: old\ndescription: x\n---\n{TOKEN}")
    assert [skill for skill, _, _ in places(home)] == ["inner", "old"]


def test_an_edit_a_new_value_in_env_and_a_spoilt_cache_are_noticed(home):
    home.skill("push", f"Use {TOKEN}.")
    settle()
    assert places(home)
    home.skill("push", "Use quiet-harbour-7.")
    settle()
    assert not places(home)
    home.put(".env", "MAIL_PASSWORD=quiet-harbour-7\n")
    assert places(home)
    (home.profile.cache / "skill-secrets.json").write_text("[")
    assert places(home)


def test_an_audit_reads_only_so_much_and_the_next_goes_on(home, monkeypatch):
    monkeypatch.setattr(file_secrets, "BYTES_AN_AUDIT", 1)
    for name in ("one", "two"):
        home.skill(name, TOKEN)
    settle()
    first = home.run("audit").data
    assert len(first["skillSecrets"]) == 1
    assert "1 file(s) of skills have not been searched" in first["warnings"][-1]
    assert len(places(home)) == 2


def test_a_skill_with_too_many_files_is_named(home, monkeypatch):
    monkeypatch.setattr(file_secrets, "FILES_A_SKILL", 1)
    home.skill("big", TOKEN)
    home.put("skills/big/A.md", "Nothing.")
    data = home.run("audit").data
    assert data["skillSecrets"]
    assert "A part of skill big was not searched" in data["warnings"][-1]


def duplicates(home):
    return [f["index"] for f in home.run("audit").data["flags"] if f["category"] == "duplicate"]


@pytest.mark.parametrize("other", ["The NAS password is {}.", "Router password is {}."])
def test_different_passwords_are_no_repeats(home, other):
    home.write(f"The NAS password is {PASSWORD}.", other.format("Heron!Gate5"))
    assert duplicates(home) == []


def test_the_same_password_still_is(home):
    home.write(*(f"The NAS password is {value}." for value in ("Heron!Gate5", PASSWORD, PASSWORD)))
    assert duplicates(home) == [3]


@pytest.mark.parametrize("login", ["root/{}", "user ann pass {}", "SSH root: {}", "tok {}"])
def test_an_entry_with_a_credential_is_not_moved(home, login):
    home.write(DETAIL).ceiling(100)
    assert home.verdicts() == ["MOVE"]
    home.write(f"{DETAIL} The server is nas.example, {login.format('Tundra88x')}.")
    proposal = home.propose()
    assert proposal["entries"][0]["verdict"] != "MOVE"
    assert "Tundra88x" not in str(proposal)
