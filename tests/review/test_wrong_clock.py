"""What a clock that ran years ahead has left behind stops nothing."""

import json
import os
from datetime import timedelta

import pytest

from memtend.core import clock
from memtend.trim.audit import latest_audit
from tests.corpus.repo import record
from tests.harness import FACT, HISTORY, RULE, SCRATCH, memtend
from tests.skills.test_sweep import aged, changes, sweep

FUTURE = clock.now() + timedelta(days=7000)


def tick(home):
    ran = memtend("--home", home.path, "--json", "tick")
    return {job["job"]: job["outcome"] for job in ran.data["jobs"]}


@pytest.fixture
def ticked_in_the_future(home, monkeypatch):
    home.write(RULE, FACT, HISTORY).ceiling(160)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: FUTURE)
        assert tick(home) == dict.fromkeys(("audit", "trim", "sweep", "prune"), "ran")


@pytest.mark.parametrize("in_days", [0, 60, -10])
def test_the_sweep_does_not_wait_for_it(home, in_days):
    aged(home, "idle", 200)
    home.put("memtend/sweep.json", json.dumps({"format": 1, "at": FUTURE.isoformat()}))
    assert changes(sweep(home, in_days=in_days)) == {"idle": ("active", "archived")}
    assert "not due" in sweep(home).data["reason"]


def test_an_honest_sweep_still_counts_for_a_now_in_the_past(home):
    aged(home, "idle", 200)
    sweep(home)
    assert "not due" in sweep(home, in_days=-30).data["reason"]


@pytest.mark.usefixtures("ticked_in_the_future")
def test_the_jobs_of_a_tick_do_not_wait_for_it(home):
    home.write(RULE, FACT, HISTORY, SCRATCH)
    assert tick(home) == dict.fromkeys(("audit", "trim", "sweep", "prune"), "ran")
    assert tick(home) == {}


@pytest.mark.usefixtures("ticked_in_the_future")
def test_it_does_not_tell_the_doctor_that_ticks_run(home):
    def levels():
        return [c["status"] for c in home.run("doctor").data["checks"] if c["name"] == "schedule"]

    assert levels() == ["warning"]
    tick(home)
    assert levels() == ["ok"]


def test_a_pass_from_the_future_hides_no_recent_record(repo, monkeypatch):
    repo.commit({"areas/new.html": record("New.")})
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"{FUTURE.timestamp():.0f} +0000")
        repo.commit({}, on="curate/early")
    assert repo.briefing()["lastCurate"] is None


def test_a_session_from_the_future_is_pruned(repo):
    repo.commit({"areas/new.html": record("New.")}).curate()
    [log] = (repo.path / ".memhtml/sessions").glob("*.json")
    os.utime(log, (FUTURE.timestamp(),) * 2)
    assert repo.run("session", "prune").data["logs"] == {"count": 1}


def test_a_skill_that_was_used_in_the_future_ages_from_now(home):
    aged(home, "idle", 200, last_used_at=FUTURE.isoformat())
    assert changes(sweep(home, "--force")) == {}
    assert changes(sweep(home, "--force", in_days=100)) == {"idle": ("active", "archived")}


@pytest.mark.usefixtures("ticked_in_the_future")
def test_its_audit_is_not_the_latest(home):
    home.run("audit")
    assert latest_audit(home.profile).at < FUTURE


def test_undo_takes_the_last_change_and_not_the_one_dated_last(home, repo):
    repo.commit({}).run("corpus", "write", "--title", "Beta", "--claim", "Beta is a fact.")
    landings = repo.path / ".memhtml/memtend/landings.jsonl"
    landings.write_text(json.dumps(json.loads(landings.read_text()) | {"at": FUTURE.isoformat()}))
    home.write(FACT).run("memory", "add", RULE)
    home.run("undo", "--repo", repo.path)
    assert (home.entries(), len(repo.files())) == ([FACT], 1)


def test_a_clock_that_was_reset_back_dates_no_use(home, monkeypatch):
    aged(home, "used", 1)
    honest = home.usage()
    monkeypatch.setattr(clock, "now", lambda: FUTURE.replace(year=2001))
    home.run("skills", "sweep", "--force")
    assert home.usage() == honest
