"""A ledger that git or a cut-off copy broke is mended with its history."""

import json
import random
import subprocess

import pytest

from memtend.store import journal, ledger
from tests.harness import FACT, RULE, Home, git, runnable_text


def ids(home):
    return [event["id"] for event in home.run("log").data["events"]]


def force_commit(home):
    git(home.path, "add", "-fA")
    git(home.path, "commit", "-qm", "A backup")


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_a_merge_of_two_machines_keeps_both_histories(home, tmp_path, style, how):
    home.write(RULE).run("memory", "add", "Lunch is at noon.")
    git(home.path, "init", "-q")
    force_commit(home)
    git(tmp_path, "clone", "-q", home.path, "other")
    other = Home(tmp_path / "other")
    for machine, words in ((home, [FACT]), (other, ["Likes tea.", "--target", "user"])):
        machine.run("memory", "add", *words)
        machine.run("status")
        force_commit(machine)
    both, theirs = {*ids(home), *ids(other)}, ids(home)[0]
    with pytest.raises(subprocess.CalledProcessError):
        git(other.path, "-c", f"merge.conflictStyle={style}", "pull", how)

    refused = other.run("memory", "add", "Next.")
    assert (refused.code, "log --repair" in refused.envelope["suggestions"][0]) == (
        "ERR_LEDGER",
        True,
    )
    assert "Writes are blocked" in other.text("status").err
    assert "Writes are blocked" in other.run("tick").data["digest"]
    repaired = other.run("log", "--repair").data
    assert (repaired["kept"], repaired["merged"]) == (3, ["memtend/baseline.json"])
    assert set(ids(other)) == {*both, repaired["event"]}
    assert other.run("status").data["warnings"] == []
    assert other.run("undo", theirs).status == 0
    assert other.run("memory", "add", "Next.").status == 0
    assert other.entries() == [RULE, "Lunch is at noon.", "Next."]
    assert other.run("log", "--verify").status == 0
    assert other.run("status").data["drift"] == []


@pytest.fixture
def lines(home):
    for number in range(6):
        home.run("memory", "add", f"Shelf {number} holds a box.")
    home.run("status")
    return ledger.ledger_path(home.profile).read_bytes()


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_cut_every_whole_event_stays(home, lines, seed):
    dice = random.Random(seed)
    start = dice.randrange(len(lines))
    damaged = lines[:start] + dice.choice([b"", b"\0" * 99 + b"\n" + lines[start + 400 :]])
    ledger.ledger_path(home.profile).write_bytes(damaged)
    if seed % 2:
        ledger.head_path(home.profile).write_bytes(b"")
    whole = [line for line in lines.splitlines() if line in damaged.splitlines()]

    repaired = home.run("log", "--repair").data
    *kept, record = ledger.ledger_path(home.profile).read_bytes().splitlines()
    assert (kept, json.loads(record)["reason"]) == (whole, repaired["problem"])
    [original] = home.profile.state.glob("repairs/*/ledger.jsonl")
    assert original.read_bytes() == damaged
    assert home.run("memory", "remove", "Shelf 0").status == 0
    assert home.run("log", "--verify").status == 0
    assert home.run("status").data["drift"] == []
    assert home.run("recall", "shelf").data["hits"][0]["text"] == "Shelf 0 holds a box."


def test_a_whole_ledger_is_left_as_it_is(home, lines):
    assert home.run("log", "--repair").data["problem"] is None
    assert ledger.ledger_path(home.profile).read_bytes() == lines


def test_an_edit_before_a_repair_still_shows_and_a_repair_cannot_be_undone(home, lines):
    path = ledger.ledger_path(home.profile)
    path.write_bytes(lines.split(b"\n", 1)[1])
    event = home.run("log", "--repair").data["event"]
    assert home.run("undo", event).code == "ERR_NOT_FOUND"
    assert (home.run("undo").status, len(home.entries())) == (0, 5)
    path.write_bytes(path.read_bytes().split(b"\n", 1)[1])
    assert home.run("log", "--verify").code == "ERR_LEDGER"


def test_an_interrupted_change_does_not_stand_in_the_way(home, lines, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr(journal, "settle", lambda profile: None)
        home.run("memory", "add", FACT)
    assert journal.journal_path(home.profile).exists()
    ledger.head_path(home.profile).write_text("{")
    assert home.run("status").code == "ERR_LEDGER"
    assert home.run("log", "--repair").status == 0
    assert (len(home.run("log", "--verify").data["events"]), home.entries()[-1]) == (7, FACT)


def patched_runnable(home):
    home.run("status")
    home.run("skills", "approve", home.create("hi", runnable_text("hi", "GOOD")).data["id"])
    patch = home.run("skills", "patch", "hi", "--find", "GOOD", "--replace", "BAD").data["id"]
    home.run("skills", "approve", patch)
    home.run("status")


@pytest.mark.parametrize("looks_first", [False, True])
def test_an_undo_on_one_side_of_a_merge_still_counts(home, tmp_path, looks_first):
    patched_runnable(home.write(RULE))
    git(home.path, "init", "-q")
    force_commit(home)
    git(tmp_path, "clone", "-q", home.path, "other")
    other = Home(tmp_path / "other")
    other.run("undo")
    force_commit(other)
    for words in (["memory", "add", "One."], ["memory", "add", "Two."], ["status"]):
        home.run(*words)
    force_commit(home)
    with pytest.raises(subprocess.CalledProcessError):
        git(other.path, "pull", "--no-rebase")
    if looks_first:
        other.run("status")
    other.run("log", "--repair")
    assert other.run("skills", "run", "hi").data["output"] == "GOOD"
    assert other.run("status").data["drift"] == []


def test_a_cut_off_undo_is_not_forgotten_and_status_tells_of_the_cut(home):
    patched_runnable(home)
    home.run("undo")
    home.run("status")
    path = ledger.ledger_path(home.profile)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    assert "log --repair" in home.text("status").err
    for words in (["memory", "add", FACT], ["log", "--repair"]):
        assert home.run("skills", "run", "hi").data["output"] == "GOOD"
        assert (home.run(*words).status, home.run("status").data["drift"]) == (0, [])


def test_a_rollback_cuts_no_event_of_a_ledger_that_has_changed_since(home, lines, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr(journal, "settle", lambda profile: None)
        crash.setattr(ledger, "append", lambda *_: None)
        home.run("memory", "add", FACT)
    ledger.ledger_path(home.profile).write_bytes(lines.replace(b"\n", b"\r\n"))
    assert len(home.run("log", "--verify").data["events"]) == 6
