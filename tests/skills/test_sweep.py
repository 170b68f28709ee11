import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import memtend, runnable_text, skill_text


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def aged(home, name, days, text=None, **record):
    """A skill of the agent's, made that long ago."""
    path = home.put(f"skills/ops/{name}/SKILL.md", text or skill_text(name, f"All about {name}."))
    usage = home.usage() if (home.path / "skills/.usage.json").exists() else {}
    usage[name] = {"created_by": "agent", "created_at": ago(days), "state": "active", **record}
    home.put("skills/.usage.json", json.dumps(usage, indent=2, sort_keys=True))
    return path


def sweep(home, *flags, in_days=0):
    return memtend("--home", home.path, "--now", ago(-in_days), "--json", "skills", "sweep", *flags)


def changes(ran):
    return {change["name"]: (change["from"], change["to"]) for change in ran.data["changes"]}


def test_what_ages_and_what_never_does(home):
    aged(home, "young", 29)
    aged(home, "unused", 31, last_patched_at=ago(1))
    aged(home, "ancient", 200, last_used_at=ago(91), state="stale")
    aged(home, "read", 200, last_viewed_at=ago(3), state="stale")
    aged(home, "only-read", 200, runnable_text("only-read", "Hi."), last_viewed_at=ago(3))
    aged(home, "pinned", 200, pinned=True)
    aged(home, "human", 200, created_by=None)
    for name in ("shipped", "bought", "paused", "prompted", "part"):
        aged(home, name, 200)
    aged(home, "whole", 1, runnable_text("whole", "Hi.", steps=[{"id": "a", "skill": "part"}]))
    home.put("skills/.bundled_manifest", "shipped:1")
    home.put("skills/.hub/lock.json", '{"installed": {"bought": {}}}')
    jobs = [{"id": "1", "enabled": False, "skill": "/paused"}, {"prompt": "Follow prompted."}]
    home.put("cron/jobs.json", json.dumps({"jobs": jobs}))
    assert changes(sweep(home, "--force")) == {
        "ancient": ("stale", "archived"),
        "only-read": ("active", "archived"),
        "read": ("stale", "active"),
        "unused": ("active", "stale"),
    }


def test_the_first_sweep_only_reports_and_the_next_waits_a_week(home):
    aged(home, "old", 100)
    before = home.theirs()
    assert changes(sweep(home, "--dry-run", "--force")) == {"old": ("active", "archived")}
    first = sweep(home)
    assert (first.data["ran"], list(changes(first)), home.theirs()) == (False, ["old"], before)
    assert "not due" in sweep(home, in_days=6.9).data["reason"]
    assert sweep(home, in_days=7.1).data["ran"]
    assert (home.show("old")["state"], home.show("old")["enabled"]) == ("archived", False)


def test_it_waits_until_the_agent_is_idle(home, monkeypatch):
    monkeypatch.setenv("BB_CURATOR_INTERVAL_HOURS", "0")
    aged(home, "old", 100)
    sweep(home)
    with closing(sqlite3.connect(home.path / "state.db")) as database:
        database.executescript(f"""
            CREATE TABLE sessions (id, source); CREATE TABLE messages (session_id, timestamp);
            INSERT INTO sessions VALUES (1, 'cli'), (2, 'cron');
            INSERT INTO messages VALUES (1, {datetime.now(UTC).timestamp()}),
                                        (2, {datetime.now(UTC).timestamp() + 7200});""")
    assert "not idle" in sweep(home, in_days=1.9 / 24).data["reason"]
    assert sweep(home, in_days=2.1 / 24).data["ran"]
    home.put("state.db", "not a database")
    assert "cannot be read" in sweep(home, in_days=1).data["reason"]
    (home.path / "state.db").unlink()
    home.run("skills", "run", "old")
    assert "not idle" in sweep(home).data["reason"]


def test_the_environment_overrides_the_settings(home, monkeypatch):
    aged(home, "a", 10)
    home.put("config.yaml", "curator: {stale_after_days: 5, enabled: 'false'}")
    assert "disabled" in sweep(home, "--force").data["reason"]
    monkeypatch.setenv("BB_CURATOR_ENABLED", "1")
    assert changes(sweep(home, "--dry-run")) == {"a": ("active", "stale")}
    monkeypatch.setenv("BB_CURATOR_ARCHIVE_AFTER_DAYS", "9.5")
    assert changes(sweep(home, "--dry-run")) == {"a": ("active", "archived")}
    monkeypatch.setenv("BB_CURATOR_STALE_AFTER_DAYS", "soon")
    assert "BB_CURATOR_STALE_AFTER_DAYS" in sweep(home).envelope["error"]


@pytest.mark.parametrize("path", ["cron/jobs.json", "skills/.hub/lock.json", "config.yaml"])
def test_a_sweep_that_cannot_tell_what_to_spare_refuses(home, path):
    aged(home, "old", 100)
    home.put(path, '{"jobs": [')
    before = home.theirs()
    assert (sweep(home, "--force").status, home.theirs()) == (1, before)


def test_undo_takes_the_whole_sweep_back(home):
    aged(home, "old", 100, use_count=7)
    aged(home, "middling", 40)
    home.put("skills/ops/old/scripts/go.sh", "#!/bin/sh").chmod(0o755)
    before = home.theirs()
    sweep(home, "--force")
    assert (home.path / "skills/.archive/old/scripts/go.sh").stat().st_mode & 0o777 == 0o755
    assert (home.show("old")["use_count"], home.run("drift").data["drift"]) == (7, [])
    assert changes(sweep(home, "--force")) == {}
    assert [event["action"] for event in home.run("log").data["events"]] == ["skills.sweep"] * 2
    assert home.run("undo").status == 0
    assert home.theirs() == before


@pytest.mark.parametrize("verb", ["run", "restore"])
@pytest.mark.parametrize("days", [40, 100])
def test_a_skill_comes_back_in_its_category_with_its_age_reset(home, verb, days):
    path = aged(home, "old", days, runnable_text("old", "Hi."))
    sweep(home, "--force")
    assert home.run("skills", verb, "old").status == 0
    assert (path.exists(), home.show("old")["state"]) == (True, "active")
    assert changes(sweep(home, "--force", in_days=29)) == {}
    assert home.run("skills", "run", "old").data["output"] == "Hi."


def test_a_failed_run_or_a_tampered_text_revives_nothing(home):
    aged(
        home,
        "keyless",
        100,
        runnable_text("keyless", "Hi.", request={"url": "http://127.0.0.1/{{ env.NO }}"}),
    )
    aged(home, "edited", 100, runnable_text("edited", "Hi."))
    sweep(home, "--force")
    home.put("skills/.archive/edited/SKILL.md", runnable_text("edited", "Gotcha."))
    codes = [home.run("skills", "run", name).code for name in ("keyless", "edited")]
    assert codes == ["ERR_SKILL_FAILED", "ERR_NOT_APPROVED"]
    assert home.run("skills", "list").data["skills"] == []


def test_a_restore_stays_inside_skills_and_overwrites_nothing(home):
    home.put("skills/.archive/old/SKILL.md", skill_text("old", "Mine."))
    home.put("skills/.usage.json", '{"old": {"archived_from": "../../old"}}')
    squatter = home.put("skills/old/notes.txt", "Theirs.")
    assert home.run("skills", "restore", "old").code == "ERR_STORAGE"
    squatter.unlink()
    assert (
        home.run("skills", "restore", "old").data["skill"]["path"].endswith("skills/old/SKILL.md")
    )


def test_a_skill_that_cannot_be_moved_stays_and_the_rest_go_on(home):
    text = aged(home, "linked", 100).rename(home.path / "shared.md")
    (home.path / "skills/ops/linked/SKILL.md").symlink_to(text)
    aged(home, "old", 100)
    ran = sweep(home, "--force")
    assert changes(ran) == {"linked": ("active", "stale"), "old": ("active", "archived")}
    assert "linked stays" in ran.err


def test_a_pin_stops_ageing_and_can_be_lifted(home):
    aged(home, "old", 100)
    assert home.run("skills", "pin", "old").data["skill"]["pinned"]
    assert changes(sweep(home, "--force")) == {}
    assert not home.run("skills", "unpin", "old").data["skill"]["pinned"]
    assert list(changes(sweep(home, "--force"))) == ["old"]


def test_the_report(home):
    steps = "Build the image, push it to the registry, roll the pods and then watch the logs for "
    home.skill("ship", steps + "ten minutes.")
    home.skill("deploy", steps + "five minutes.")
    links = "See [a](references/a.md), `references/b.md`, references/<app>.md,\n"
    links += "the project's scripts/theirs.sh,"
    home.skill("linked", links + " [web](https://a.example/x.md)\n```\nreferences/c.md\n```")
    home.put("skills/linked/references/a.md", "Here.")
    for name, flags in (
        ("ship", ["--error", "it broke"]),
        ("deploy", ["--error", "x"]),
        ("deploy", ["--ok"]),
    ):
        home.run("skills", "report", name, *flags)
    home.put("cron/jobs.json", '{"jobs": [{"name": "nightly", "skills": ["ship", "vanished"]}]}')
    assert sweep(home).data["report"] == {
        "failing": [{"name": "ship", "errors": 1, "error": "it broke"}],
        "duplicates": [{"names": ["deploy", "ship"], "similarity": pytest.approx(0.8, abs=0.1)}],
        "brokenLinks": [{"name": "linked", "link": "references/b.md"}],
        "orphanedJobs": [{"job": "nightly", "skill": "vanished", "archived": False}],
        "problems": [],
    }


@pytest.mark.parametrize("code", ["~~~\nPATH\n~~~", "    PATH", "````\n```\nPATH\n```\n````"])
def test_a_path_in_any_code_block_is_no_broken_link(home, code):
    example = code.replace("PATH", "references/example.md")
    home.skill("linked", f"Like this:\n\n{example}\n\nSee references/gone.md.")
    links = sweep(home).data["report"]["brokenLinks"]
    assert links == [{"name": "linked", "link": "references/gone.md"}]


@pytest.mark.parametrize("spelling", ["ops:old", "ops/old/", "SKILLS/ops/old", "/old"])
def test_a_job_keeps_its_skill_however_it_names_it(home, spelling):
    aged(home, "old", 200)
    job = {"name": "nightly", "skills": [spelling.replace("SKILLS", str(home.profile.skills))]}
    home.put("cron/jobs.json", json.dumps([job]))
    ran = sweep(home, "--force")
    assert (changes(ran), ran.data["report"]["orphanedJobs"]) == ({}, [])
    home.run("skills", "delete", "old")
    assert [j["archived"] for j in sweep(home, "--force").data["report"]["orphanedJobs"]] == [True]


def test_a_skill_with_a_waiting_write_stays(home):
    aged(home, "old", 200)
    home.stage("skills", action="patch", name="old", old_string="All", new_string="Some")
    assert changes(sweep(home, "--force")) == {}


def test_a_trip_through_the_archive_approves_nothing(home):
    path = aged(home, "hi", 200, runnable_text("hi", "Approved."))
    home.run("status")
    path.write_text(runnable_text("hi", "Changed outside."))
    home.put("skills/.archive/planted/SKILL.md", runnable_text("planted", "Hi."))
    sweep(home, "--force")
    assert home.show("hi")["review_status"] == "pending"
    for name in ("hi", "planted"):
        home.run("skills", "restore", name)
    assert home.run("skills", "run", "hi").data["output"] == "Approved."
    assert home.run("skills", "run", "planted").code == "ERR_NOT_APPROVED"
    assert len(home.run("status").data["drift"]) == 2


def test_one_changed_skill_does_not_hold_back_the_undo_of_a_sweep(home):
    aged(home, "changed", 200)
    aged(home, "same", 200)
    home.put("skills/ops/same/references/a.md", "A.")
    sweep(home, "--force")
    home.put("skills/.archive/changed/SKILL.md", skill_text("changed", "Edited in the archive."))
    ran = home.run("undo")
    assert (ran.status, [held["target"] for held in ran.data["held"]]) == (3, ["ops/changed"])
    assert (home.show("same")["state"], home.show("changed")["state"]) == ("active", "archived")
    assert home.run("skills", "restore", "changed").data["skill"]["category"] == "ops"
