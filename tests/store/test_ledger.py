import hashlib
import json
import sys

import pytest

from tests.harness import DETAIL, HISTORY, MIXED, RULE, SCRATCH


@pytest.fixture
def ledger(home):
    home.write(HISTORY, SCRATCH, MIXED).propose()
    for number in "123":
        home.apply(number)
    return home.profile.state / "ledger.jsonl"


def test_an_event_has_hashes_and_ids_but_no_word_of_memory(home):
    proposal = home.write(RULE, DETAIL).ceiling(240).propose()["id"]
    before = hashlib.sha256(home.file().read_bytes()).hexdigest()
    home.apply("2")
    [event] = home.run("log").data["events"]
    assert (event["proposal"], event["before"], event["governor"]) == (proposal, before, "none")
    assert event["after"] == hashlib.sha256(home.file().read_bytes()).hexdigest()
    assert event["approval"]
    assert "archive" not in (home.profile.state / "ledger.jsonl").read_text().lower()


def test_our_files_are_private(home, ledger):
    paths = [home.profile.state, *home.profile.state.rglob("*")]
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}


@pytest.mark.parametrize(
    "tamper",
    [
        lambda lines: [lines[0].replace("MEMORY", "USER"), *lines[1:]],
        lambda lines: lines[1:],
        lambda lines: [lines[0], lines[2]],
        lambda lines: lines[:2],
        lambda lines: [],
        lambda lines: [lines[1], lines[0], lines[2]],
        lambda lines: [*lines, lines[2]],
        lambda lines: [*lines[:2], lines[2][:40]],
    ],
)
def test_verify_catches_tampering_and_a_later_change_does_not_hide_it(home, ledger, tamper):
    assert home.run("log", "--verify").status == 0
    ledger.write_text("\n".join(tamper(ledger.read_text().splitlines())))
    assert home.run("log", "--verify").code == "ERR_LEDGER"
    home.write(HISTORY).propose()
    assert home.apply("1").status == 0
    assert home.run("log", "--verify").status == 1


@pytest.mark.parametrize("spoil", ["head", "ledger"])
def test_no_trail_no_change(home, ledger, spoil):
    home.write(HISTORY).propose()
    if spoil == "head":
        ledger.with_suffix(".head").unlink()
    else:
        ledger.unlink()
        ledger.mkdir()
    assert (home.apply("1").status, home.entries()) == (1, [HISTORY])


def test_moving_the_ledger_aside_starts_a_new_one(home, ledger):
    ledger.with_suffix(".head").unlink()
    ledger.unlink()
    home.write(HISTORY).propose()
    home.apply("1")
    assert len(home.run("log", "--verify").data["events"]) == 1


def hook(home, command):
    home.put("config.yaml", json.dumps({"memtend": {"governor_hook": command}}))
    home.write(HISTORY).propose()
    return home.apply("1")


def test_the_governor_receives_the_event(home):
    ran = hook(home, [sys.executable, "-c", "open('got', 'w').write(input())"])
    [event] = home.run("log", "--verify").data["events"]
    assert json.loads((home.path / "got").read_text())["hash"] == event["hash"]
    assert ran.data["governor"] == event["governor"] == "delivered"


@pytest.mark.parametrize("command", ["false", "no-such-program --flag"])
def test_when_the_governor_fails_the_local_event_stands_and_says_so(home, command):
    ran = hook(home, command)
    assert (ran.status, home.entries()) == (0, [])
    assert "local ledger only" in ran.err
    assert home.run("log").data["events"][0]["governor"].startswith("failed")
