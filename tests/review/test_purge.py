"""What is certainly a credential goes from our files by every road. A guess destroys nothing."""

import json

import pytest

from memtend.store import copies
from memtend.store import purge as purging
from tests.harness import RULE, TOKEN, skill_text

FROM_ENV = 'blue "whale" über 9'
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7Zq7Xk2Lm9Pw4"
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----"
GUESS = "The NAS password is Zk4-pp9021"


def undone(home, text):
    home.run("memory", "add", text)
    home.run("undo")


def removed(home, text):
    home.write(RULE, text).run("memory", "remove", "For the mirror")


def replaced(home, text):
    home.write(RULE, text).run("memory", "replace", "For the mirror", "The mirror is public.")


def deleted_in_an_editor(home, text):
    home.write(RULE, text).run("memory", "add", "Likes tea.")
    home.write(RULE, "Likes tea.")


def reverted(home, text):
    home.write(RULE, text).run("drift")
    home.run("drift", "revert", "--all")


def rejected(home, text):
    home.run("memory", "reject", home.stage("memory", action="add", content=text))


def rejected_skill(home, text):
    write = home.stage("skills", action="create", name="a", content=skill_text("a", text))
    home.run("skills", "reject", write)


def edited_on_approval(home, text):
    write = home.stage("memory", action="add", content=text)
    mine = home.put("mine.txt", "The mirror is public.")
    assert home.run("memory", "approve", write, "--file", mine).status == 0


def edited_out_of_a_skill(home, text):
    home.skill("a", text)
    home.run("skills", "edit", "a", "--file", home.put("new.md", skill_text("a", "Ask Ann.")))


def deleted_with_a_skill(home, text):
    home.skill("a", "Read the notes.")
    home.put("skills/a/references/notes.md", text)
    home.run("skills", "delete", "a", "--hard")


def accepted_after(path):
    def road(home, text):
        for body in (text, "Ask Ann."):
            home.put(path, skill_text("a", body))
            home.run("drift")
            home.run("drift", "accept", "--all")

    return road


def never_accepted(home, text):
    for body in (text, "Ask Ann."):
        home.skill("a", body)
        home.run("status")


ROADS = [
    undone,
    removed,
    replaced,
    deleted_in_an_editor,
    reverted,
    rejected,
    rejected_skill,
    edited_on_approval,
    edited_out_of_a_skill,
    deleted_with_a_skill,
    accepted_after("skills/a/SKILL.md"),
    accepted_after("notes/a.md"),
    never_accepted,
]


@pytest.mark.parametrize("road", ROADS)
@pytest.mark.parametrize(
    ("credential", "sign"), [(TOKEN, TOKEN), (FROM_ENV, "whale"), (PRIVATE_KEY, KEY_LINE)]
)
def test_a_credential_that_left_is_gone(home, road, credential, sign, monkeypatch):
    monkeypatch.setattr(copies, "_PACK_COPIES", 3)
    home.put(".env", f"MIRROR_TOKEN='{FROM_ENV}'")
    home.write(RULE).run("status")
    road(home, f"For the mirror use\n{credential}\nas needed.")
    home.run("recall", "mirror")
    assert b"For the mirror" in home.ours()
    assert sign.encode() not in home.ours()
    assert home.run("log", "--verify").status == 0


def test_it_stays_while_another_file_holds_it_and_goes_with_the_last(home):
    home.write(f"CI uses {TOKEN}").write(f"My key is {TOKEN}", store="USER")
    home.run("memory", "remove", "CI uses")
    assert (home.run("undo").status, home.entries()) == (0, [f"CI uses {TOKEN}"])
    home.run("memory", "remove", "CI uses")
    home.run("memory", "remove", "My key", "--target", "user")
    assert TOKEN.encode() not in home.ours()


def test_a_skill_that_was_deleted_outside_can_be_reverted_with_its_key(home):
    skill = home.skill("a", f"Use {TOKEN}.")
    home.run("status")
    text = skill.read_text()
    skill.unlink()
    assert home.run("prune").data["purged"] == 0
    home.run("drift")
    assert (home.run("drift", "revert", "a").status, skill.read_text()) == (0, text)


def test_a_deletion_warns_of_the_key_and_its_undo_brings_back_all_else(home):
    skill = home.skill("a", f"Use {TOKEN} on Fridays.")
    text = skill.read_text()
    write = home.stage("skills", action="delete", name="a")
    assert "undo may not bring" in json.dumps(home.pending("skills")[0]["warnings"])
    home.run("skills", "approve", write)
    assert "without its credential" in home.run("undo").err
    assert skill.read_text() == text.replace(TOKEN, "[REDACTED SECRET]")


@pytest.mark.parametrize("road", [rejected, removed, undone])
def test_a_guess_is_kept_until_the_owner_confirms_it(home, road):
    home.write(RULE)
    road(home, f"For the mirror: {GUESS}")
    event = home.run("log").data["events"][0]["id"]
    assert home.run("prune").data["purged"] == 0
    assert b"Zk4-pp9021" in home.ours()
    assert "Zk4" not in home.run("recall", "mirror").out
    assert home.run("purge", event).data["purged"] == 1
    assert (b"Zk4" in home.ours(), b"The NAS password is" in home.ours()) == (False, True)


def test_the_owner_is_told_how_to_confirm_and_can_undo_instead(home):
    ran = home.write(RULE, GUESS).run("memory", "remove", "NAS")
    assert f"memtend purge {ran.data['events'][0]}" in ran.out
    assert (home.run("undo").status, home.entries()) == (0, [RULE, GUESS])


def test_a_guess_that_vanished_can_be_put_back(home):
    home.write(RULE, GUESS).run("status")
    home.write(RULE).run("drift")
    assert (home.run("drift", "revert", "MEMORY").status, home.entries()) == (0, [RULE, GUESS])


@pytest.mark.parametrize("env", ["", "DB_PASSWORD=rotate-db-creds2"])
def test_a_name_is_never_purged(home, env):
    home.put(".env", env)
    text = home.skill("rotate-db-creds2", "Follow the steps.").read_text()
    [deletion] = home.run("skills", "delete", "rotate-db-creds2", "--hard").data["events"]
    rejected(home, "The password is rotate-db-creds2")
    assert home.run("purge", home.run("log").data["events"][0]["id"]).data["purged"] == 0
    assert home.run("undo", deletion).status == 0
    assert (home.path / "skills/rotate-db-creds2/SKILL.md").read_text() == text


def test_a_short_value_goes_only_where_it_is_a_word(home):
    home.put(".env", "NAS_PASSWORD=otter2")
    home.write("Log in with\notter2.", "The otter25 build is ours.").run("memory", "remove", "Log")
    assert (b"otter2." in home.ours(), b"otter25" in home.ours()) == (False, True)


def test_an_interrupted_purge_is_finished_by_the_next_command_and_then_not_repeated(
    home, monkeypatch
):
    def fail(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(purging, "write_atomically", fail)
        ran = home.write(RULE, f"CI uses {TOKEN}").run("memory", "remove", "CI uses")
    assert (ran.status, "still in memtend's copies" in ran.out) == (0, True)
    home.run("log")
    assert TOKEN.encode() not in home.ours()
    monkeypatch.setattr(purging, "purge", pytest.fail)
    assert home.run("status").status == 0


@pytest.mark.parametrize(
    "line",
    [
        "PROXY_BYPASS=intranet.example.com",
        "PROJECT_KEY=INFRA2024",
        "SORT_KEY=created_at_utc_desc",
        "SSH_KEY=id_ed25519",
        "GPG_KEY=4AEE18F83AFDEB23",
        "KEY_VAULT=kv-acme-prod01",
        "HOTKEY=ctrl+shift+m",
        "# OLD_TOKEN=kv-acme-prod01",
    ],
)
def test_a_setting_that_may_be_no_credential_is_never_erased_or_remembered(home, line):
    home.put(".env", line)
    entry = f"We go by {line.partition('=')[2]} here."
    home.write(RULE, entry).run("memory", "remove", "We go by")
    assert (home.run("undo").status, home.entries()) == (0, [RULE, entry])
    home.put(".env", "")
    assert entry in home.run("memory", "list").out


def test_a_confirmed_credential_stays_hidden_and_is_erased_when_it_leaves_elsewhere(home):
    home.skill("nas", "Mount it with Zk4-pp9021 at night.")
    home.write(RULE, GUESS).propose()
    home.apply("MEMORY 2")
    assert "Zk4" not in home.run("skills", "load", "nas").out
    home.run("skills", "delete", "nas", "--hard")
    assert b"Zk4" not in home.ours()


def test_a_reason_does_not_bring_the_rejected_password_into_the_ledger(home):
    write = home.stage("memory", action="add", content=GUESS)
    home.run("memory", "reject", write, "--reason", "never store Zk4-pp9021")
    assert home.run("log").data["events"][0]["reason"] == "never store [REDACTED SECRET]"


def test_a_value_is_erased_as_an_address_spells_it(home):
    home.put(".env", "E_PASSWORD='Tiger#Lily!2291'")
    home.write(RULE, "See https://h.example/?q=Tiger%23Lily%212291").run("memory", "remove", "See")
    assert b"Tiger" not in home.ours()


def test_prose_about_a_key_block_is_neither_hidden_nor_erased(home):
    prose = "A key starts with -----BEGIN PRIVATE KEY----- (PKCS8). Never deploy on Fridays."
    cut_short = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\nAlways ask Dana first."
    listed = home.write(prose, cut_short).run("memory", "list").out
    assert (prose in listed, "Always ask Dana" in listed, KEY_LINE in listed) == (True, True, False)


def test_an_earlier_change_to_other_lines_of_a_purged_skill_can_be_undone(home):
    skill = home.skill("a", f"One.\n\nTwo.\n\nUse {TOKEN}.\n")
    [event] = home.run("skills", "patch", "a", "--find", "One", "--replace", "1").data["events"]
    [last] = home.run("skills", "patch", "a", "--find", TOKEN, "--replace", "$GH").data["events"]
    assert home.run("undo", last).code == "ERR_HELD"
    assert home.run("undo", event).status == 0
    assert skill.read_text().endswith("One.\n\nTwo.\n\nUse $GH.\n")


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("PASSWORT=Käse-Brot99", "Käse-Brot99"),
        ("WIFI_PIN=48291377", "48291377"),
        ('A_PASSWORD="unclosed8899\nB_TOKEN=after5566x\nC_TOKEN="third998877x"', "third998877x"),
        ('DB_PASSWORD="Abacaxi912";', "Abacaxi912"),
        ("DB_PASSWORD=“Abacaxi912”", "Abacaxi912"),
        ("SMTP_PASSWORD: colonStyle991", "colonStyle991"),
        ("# OLD_API_KEY=q8Zr2mXp91Lk", "q8Zr2mXp91Lk"),
        ("DB_PASSWORD=/Xk29dhq1z", "/Xk29dhq1z"),
        ("SENTRY_DSN=https://q8Zr2mXp91Lk7Yt4@errors.example/4", "q8Zr2mXp91Lk7Yt4"),
        ("CHAT_WEBHOOK=https://chat.example/in/q8Zr2mXp91Lk7Yt4", "q8Zr2mXp91Lk7Yt4"),
    ],
)
def test_a_value_is_hidden_however_env_is_written(home, lines, value):
    home.put(".env", lines)
    assert value not in home.write(f"The shop takes {value} too.").text("memory", "list").out
