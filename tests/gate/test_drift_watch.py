"""What drift watch keeps: modes, notes, copies, and a baseline that does not grow."""

import json
import random
import shutil

import pytest

from memtend.core.text import digest
from memtend.store import accepted
from memtend.store.copies import exact_copy
from memtend.store.ledger import ledger_size
from tests.gate.test_drift import drift
from tests.harness import DETAIL, FACT, HISTORY, RULE

STAGING = "Staging database: Postgres 15 on port 5433."
BY_HAND = "Staging database: Postgres 15 on port 5434, behind the bastion."
NEWER = "Staging database: Postgres 16 on port 6000."


def settle(home, verb, *names):
    drift(home)
    ran = home.run("drift", verb, *(names or ["--all"]))
    assert ran.status == 0, ran.out
    return ran


def mode(path):
    return path.stat().st_mode & 0o777


def stored(home):
    return json.loads((home.profile.state / "baseline.json").read_text())


def as_first_released(home, **fields):
    new = ("notes", "modes", "copied", "isSlim", "overwrites")
    old = {name: value for name, value in stored(home).items() if name not in new}
    home.put("memtend/baseline.json", json.dumps(old | fields))


def test_a_revert_brings_back_the_modes_last_seen(home):
    folder = home.skill("a", "Text.").parent
    tool = home.put("skills/a/bin/tool", "binary")
    drift(home)
    tool.chmod(0o755)
    tool.parent.chmod(0o750)
    assert drift(home) == {}
    shutil.rmtree(folder)
    settle(home, "revert")
    assert (mode(tool), mode(tool.parent)) == (0o755, 0o750)
    tool.write_text("replaced")
    tool.chmod(0o640)
    settle(home, "revert")
    assert (mode(tool), tool.read_text()) == (0o755, "binary")
    home.run("undo")
    assert (mode(tool), tool.read_text()) == (0o640, "replaced")


def test_an_old_baseline_reverts_without_modes_and_takes_the_notes_as_it_finds_them(home):
    folder = home.skill("a", "Text.").parent
    script, note = home.put("skills/a/go", "#!/bin/sh"), home.put("notes/a.md", "One.")
    drift(home)
    as_first_released(home)
    shutil.rmtree(folder)
    note.write_text("Two.")
    assert list(drift(home)) == ["a"]
    settle(home, "revert")
    assert (mode(script), note.read_text()) == (0o700, "Two.")


@pytest.mark.parametrize("name", ["notes/pumps.md", "memories/pumps.md", "topics/a/pumps.md"])
def test_a_new_note_is_taken_as_found_and_then_watched(home, name):
    drift(home)
    note = home.put(name, "Oil monthly.\n")
    assert drift(home) == {}
    note.unlink()
    assert "-Oil monthly." in drift(home)[name]
    settle(home, "revert", "pumps")
    assert (note.read_text(), drift(home)) == ("Oil monthly.\n", {})
    note.write_text("Oil monthly.\nOr never.\n")
    settle(home, "accept", name)
    assert drift(home) == {}
    home.run("undo")
    assert "+Or never." in drift(home)[name]


def test_a_days_note_may_grow_but_not_change(home):
    note = home.put("memory/2026-03-01.md", "Morning.\n")
    drift(home)
    note.write_text("Morning.\nEvening.\n")
    assert drift(home) == {}
    note.write_text("Evening.\n")
    assert "-Morning." in drift(home)["memory/2026-03-01.md"]


def test_a_note_that_a_trim_wrote_is_watched_from_that_moment(home):
    home.write(RULE, HISTORY, DETAIL).ceiling(250)
    name = home.propose("--target", "50")["entries"][2]["destination"]
    home.apply("3")
    text = (home.path / name).read_text()
    (home.path / name).unlink()
    settle(home, "revert", name)
    assert (home.path / name).read_text() == text
    home.run("undo", home.run("log").data["events"][1]["id"])
    assert ((home.path / name).exists(), drift(home)) == (False, {})


@pytest.mark.parametrize("name", ["run.log", "output/history.txt", "journal.md"])
def test_a_growing_log_is_not_copied_again(home, name):
    home.skill("a", "Text.")
    drift(home)
    rng, text = random.Random(1), ""
    for _ in range(12):
        text += rng.randbytes(20_000).hex() + "\n"
        home.put(f"skills/a/{name}", text)
        home.run("status")
    assert len(home.ours()) < 1.2 * len(text)


def test_each_hand_edit_that_was_seen_can_be_recovered(home):
    home.skill("a", "Text.")
    drift(home)
    texts = []
    for body in ("One.", "One. Two.", "Other."):
        files = home.skill("a", body), home.put("skills/a/references/r.md", body)
        texts += [file.read_bytes() for file in files]
        home.run("status")
    assert [exact_copy(home.profile, digest(text)) for text in texts] == texts


@pytest.mark.parametrize("name", [".env", ".env.local", "certs/tls.pem", "credentials.json"])
def test_a_file_of_credentials_is_watched_but_never_copied_or_shown(home, name):
    skill = home.skill("a", "Text.")
    home.put(f"skills/a/{name}", "quince one")
    drift(home)
    home.put(f"skills/a/{name}", "quince two")
    assert name in drift(home)["a"]
    assert "quince" not in drift(home)["a"]
    assert "no copy" in home.run("drift", "revert", "a").envelope["error"]
    settle(home, "accept")
    home.run("skills", "delete", "a")
    home.run("skills", "restore", "a")
    assert (drift(home), b"quince" in home.ours()) == ({}, False)
    shutil.rmtree(skill.parent)
    assert name in settle(home, "revert").data["warnings"][0]
    assert skill.exists()


@pytest.mark.parametrize("how", ["replace", "remove", "trim"])
def test_a_write_over_a_hand_edit_supersedes_the_entry_that_was_edited(home, how):
    drift(home.write(RULE, STAGING, FACT))
    fields = {"content": NEWER} if how == "replace" else {}
    waiting = drift(home.write(RULE, BY_HAND, FACT))
    if how == "trim":
        home.propose()
        ran = home.apply("remove MEMORY 2")
    else:
        staged = home.stage("memory", action=how, old_text="Staging database", **fields)
        ran = home.run("memory", "approve", staged)
    assert (ran.status, drift(home)) == (0, {})
    assert STAGING in [hit["text"] for hit in home.run("recall", "5433").data["hits"]]
    undo = home.run("undo").data["events"][0]
    assert drift(home) == waiting
    redo = home.run("undo", undo).data["events"][0]
    assert drift(home) == {}
    home.run("undo", redo)
    settle(home, "revert")
    assert home.entries() == [RULE, STAGING, FACT]


def test_other_outside_changes_still_wait(home):
    drift(home.write(RULE, STAGING, FACT))
    home.write(BY_HAND, "Buy quinces by June.")
    home.run("memory", "replace", "Staging database", NEWER)
    home.run("memory", "remove", "quinces")
    settle(home, "revert")
    assert home.entries() == [RULE, NEWER, FACT]


def test_writes_alone_neither_grow_the_baseline_nor_leave_it_behind(home, monkeypatch):
    home.write(RULE, "Counter 0.").skill("a", "Text.")
    drift(home)
    monkeypatch.setattr(accepted._Inclusion, "_parts", None)  # no such write needs the file's copy
    for number in range(80):
        home.run("memory", "replace", "Counter", f"Counter {number + 1}.")
    assert (
        ledger_size(home.profile) - stored(home)["ledgerSize"] < 34_000 < ledger_size(home.profile)
    )
    for number in range(3):
        home.run("skills", "patch", "a", "--find", "Text", "--replace", f"Text {number}")
        home.run("skills", "delete", "a")
        home.run("skills", "restore", "a")
    home.run("skills", "delete", "a")
    home.run("skills", "delete", "a", "--hard")
    assert drift(home) == {}
    sizes = [len(stored(home)[name]) for name in ("sighted", "archived", "overwritten", "reverts")]
    assert sizes == [2, 0, 0, 0]


def test_an_old_baseline_is_slimmed_and_recall_loses_nothing(home):
    drift(home.write(RULE, FACT, "Passing kestrel."))
    sighted = stored(home)["sighted"]
    home.run("memory", "remove", FACT)
    drift(home.write(RULE))
    as_first_released(home, sighted=sighted)
    drift(home)
    assert set(stored(home)["sighted"]) == {digest(RULE), digest("Passing kestrel.")}
    for text in (FACT, "Passing kestrel."):
        assert home.run("recall", text).data["hits"][0]["text"] == text
