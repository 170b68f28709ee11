"""The doctor and the digest on the plugin, with its heartbeat written as the plugin would."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from memtend.agent.hermes import payload
from memtend.agent.hermes.plugin_check import installed_build
from memtend.core import clock

INSTALLED = 1000  # minutes ago


def ago(minutes):
    return clock.now() - timedelta(minutes=minutes)


@pytest.fixture(autouse=True)
def _installed(home, monkeypatch):
    monkeypatch.setattr(payload, "starts", lambda *_: True)
    home.run("install", "hermes", "--no-model")
    for path in (home.path / payload.PLUGIN).iterdir():
        os.utime(path, (ago(INSTALLED).timestamp(),) * 2)


def beat(home, minutes=0, **fields):
    usual = {"format": 1, "at": ago(minutes).isoformat(), "hermes": "0.19.0", "lacks": {}}
    usual["build"] = installed_build(home.profile)
    home.put("memtend/heartbeat.json", json.dumps(usual | fields))


def reply(home, minutes, reason="stop"):
    with closing(sqlite3.connect(home.path / "state.db")) as database, database:
        database.execute("CREATE TABLE messages (session_id, role, finish_reason, timestamp)")
        database.execute("CREATE TABLE sessions (id, source)")
        row = (reason, ago(minutes).timestamp())
        database.execute("INSERT INTO messages VALUES ('s', 'assistant', ?, ?)", row)


def findings(home):
    checks = home.run("doctor").data["checks"]
    return [c for c in checks if c["name"] == "plugin" and c["status"] != "ok"]


def digest(home, days=0):
    return home.run("tick", "--now", ago(-days * 24 * 60).isoformat()).data["digest"] or ""


@pytest.mark.parametrize(
    ("beat_at", "reply_at", "levels"),
    [
        (None, None, ["warning"]),
        (None, INSTALLED + 1, ["warning"]),
        (None, INSTALLED - 1, ["problem"]),
        (900, 899, []),
        (900, 60, ["problem"]),
        (30, 60, []),
        (-10_000_000, 60, ["problem"]),
    ],
)
def test_silence_is_a_problem_only_if_the_agent_has_worked(home, beat_at, reply_at, levels):
    if beat_at:
        beat(home, beat_at)
    if reply_at:
        reply(home, reply_at)
    assert [finding["status"] for finding in findings(home)] == levels
    assert ("plugin" in digest(home)) == (levels == ["problem"])


def test_an_install_under_a_wrong_clock_hides_no_silence(home):
    for path in (home.path / payload.PLUGIN).iterdir():
        os.utime(path, (ago(-10_000_000).timestamp(),) * 2)
    reply(home, 60)
    assert [finding["status"] for finding in findings(home)] == ["problem"]


def test_a_message_that_no_model_wrote_is_no_work(home):
    beat(home, 900)
    reply(home, 60, reason=None)
    assert findings(home) == []


def test_a_hermes_that_still_runs_the_earlier_code_is_to_be_restarted(home):
    beat(home, build="earlier")
    assert [finding["fix"] for finding in findings(home)] == ["Start or restart Hermes."]


@pytest.mark.parametrize(
    ("version", "is_untested"),
    [("0.9.0", False), ("0.22.2.post1", False), ("0.22.10", True), ("1.0", True), (None, True)],
)
def test_a_newer_hermes_is_a_warning_and_news_once(home, version, is_untested):
    beat(home, hermes=version)
    assert [finding["status"] for finding in findings(home)] == ["warning"] * is_untested
    assert ("newer than any" in digest(home)) == is_untested
    assert "newer than any" not in digest(home, days=1)


def test_a_problem_is_news_each_night_until_it_is_mended(home):
    reply(home, 60)
    assert ["not loaded" in digest(home, days) for days in (0, 0, 1)] == [True, False, True]
    beat(home)
    assert "not loaded" not in digest(home, days=2)


@pytest.mark.parametrize("fields", [{"format": 2}, {"at": "2026-01-01T00:00:00"}, {"lacks": 3}])
def test_a_heartbeat_that_cannot_be_read_is_named(home, fields):
    beat(home, **fields)
    [finding] = findings(home)
    assert "heartbeat.json" in finding["message"]


def test_a_plugin_from_before_the_heartbeat_is_outdated(home):
    for name in ("heartbeat.py", "private.py", "trims.py"):
        (home.path / payload.PLUGIN / name).unlink()
    [finding] = findings(home)
    assert (finding["status"], finding["fix"]) == ("problem", "Run: memtend install hermes")
    assert "outdated" in finding["message"]
    assert "outdated" in digest(home)
    home.run("install", "hermes")
    assert home.run("doctor").status == 0
