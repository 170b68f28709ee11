"""The routes that check skills, tidy them, and decide on a tidying."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memtend.review import skill_findings
from memtend.web.route import Site
from tests.models.server import held_command
from tests.web.untidy import ABSORBED, ERROR, HEIR, OWN_COMMAND, plant_untidy, put_jobs


@pytest.fixture(autouse=True)
def untidy(home):
    plant_untidy(home)


def merge(panel):
    return {"kind": "tidy", "id": panel.post("skills/merge", name=ABSORBED, into=HEIR).data["id"]}


def names(page):
    return [one["skill"]["name"] for one in page.data["skills"]]


def dependants(panel, name):
    return {one["words"] for one in panel.get("skill/check", name=name).data["dependants"]}


def test_the_check_is_paged_with_the_names_that_are_gone_first(panel, home):
    page, told = panel.get("skills/check").data, home.run("skills", "check").data["findings"]
    assert sorted(page["findings"], key=str) == sorted(told, key=str)
    assert page["findings"][0]["skill"] == "send-invoices"
    assert (page["tally"]["gauge-log"], "send-invoices" in page["tally"]) == (2, False)
    assert (page["findingCount"], page["fixableCount"]) == (len(told), 1)
    assert {member["name"] for member in page["pairs"][0]["members"]} == {HEIR, ABSORBED}
    rest = panel.get("skills/check", offset=1, limit=1, pairOffset=page["pairCount"]).data
    assert (rest["findings"], rest["pairs"]) == (page["findings"][1:2], [])
    assert names(panel.get("skills", only="findings")) == sorted(page["tally"])
    own = panel.get("skill/check", name="gauge-log").data["findings"]
    assert {one["kind"] for one in own} == {"dead_link", "repeated_section"}
    assert panel.get("skill/check", name="send-invoices").status == 404


def test_an_installed_skill_is_paired_but_not_offered_for_a_merge(panel, home):
    home.put("skills/.bundled_manifest", f"{HEIR}:0\n")
    [pair] = panel.get("skill/check", name=ABSORBED).data["pairs"]
    reasons = {member["name"]: member["whyNotMerged"] for member in pair["members"]}
    assert "bundled" in reasons[HEIR] and reasons[ABSORBED] is None
    assert panel.post("skills/merge", name=ABSORBED, into=HEIR).status == 422


def test_dependants_follow_each_file_that_can_name_a_skill(panel, home):
    job = {"id": "1", "name": "dawn", "script": "dawn.sh"}
    home.put("scripts/dawn.sh", "true\n")
    changes = [
        ("cron/jobs.json", json.dumps({"jobs": [job | {"skills": ["tides"]}]}), "the job dawn"),
        ("scripts/dawn.sh", "cat ~/.hermes/skills/tides/SKILL.md\n", "the script dawn.sh"),
        ("skill-bundles/sea.yaml", "skills: [tides]\n", "the bundle sea"),
        ("memories/USER.md", "Likes the tides skill.", "USER §1"),
        ("SOUL.md", "Load the tides skill.", "SOUL.md"),
    ]
    for path, text, words in changes:
        time.sleep(0.05)  # nothing is remembered of a file that has only just changed
        before = dependants(panel, "tides")
        home.put(path, text)
        assert dependants(panel, "tides") - before == {words}


def test_a_source_of_dependants_that_cannot_be_read_is_only_a_warning(panel, home):
    home.put("cron/jobs.json", json.dumps({"jobs": [{"id": "1", "script": "pipe"}]}))
    (home.path / "scripts").mkdir()
    os.mkfifo(home.path / "scripts/pipe")
    home.put("skill-bundles/water.yaml", "skills: [")
    assert panel.get("inbox").status == panel.get("skills").status == 200
    for page in (panel.get("skills/check"), panel.get("skill/check", name=HEIR)):
        assert any("water.yaml" in warning for warning in page.data["warnings"])


def test_the_check_is_remembered_while_nothing_changes(home):
    site = Site(home.profile, None)

    def look():
        time.sleep(0.05)
        return site.client().check_report()

    look()
    assert (first := look()) is look()
    put_jobs(home, billing=["another"])
    assert look() is not first


def test_other_readers_do_not_wait_for_the_check(panel, monkeypatch):
    started, release, check = threading.Event(), threading.Event(), skill_findings.check_skills

    def slow_check(*arguments):
        started.set()
        release.wait(30)
        return check(*arguments)

    monkeypatch.setattr(skill_findings, "check_skills", slow_check)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(panel.get, "skills/check")
        assert started.wait(20)
        assert HEIR in names(panel.get("skills")) and not asked.done()
        release.set()
    assert asked.result().data["findings"]


def test_a_plain_skill_is_failing_until_it_is_used_well(panel, home):
    def state():
        shelved = panel.get("skill", name="tides").data["shelved"]
        return shelved["isFailing"], shelved["errorsInARow"], shelved["error"]

    assert state() == (True, 2, ERROR)
    assert names(panel.get("skills", only="failing")) == ["tides"]
    Site(home.profile, None).client().skills.report("tides")
    assert state() == (False, 0, None)


def test_a_skill_is_handed_over_to_ageing_and_taken_back(panel):
    def state():
        opened = panel.get("skill", name="tides").data
        return opened["ageing"], opened["shelved"]["daysUntilStale"]

    assert state() == ("owners", None)
    assert panel.post("skill/age", name="tides", ages=True).data["events"]
    assert state() == ("handed_over", 27)
    panel.post("skill/age", name="tides", ages=False)
    assert state() == ("owners", None)


def test_a_tidy_joins_the_queue_and_leaves_it_live(panel, home):
    events = panel.events()
    next(events)
    assert panel.post("skills/tidy", name="tides").data["changes"] == []
    [change] = panel.post("skills/tidy").data["changes"]
    name, item = next(event for event in events if event[0] != "changed")
    assert (name, item["kind"], item["id"]) == ("approval.requested", "tidy", change["id"])
    assert panel.get("inbox").data["kinds"] == {"tidy": 1}
    totals = [panel.get("skills/tidyings", name=n).data["total"] for n in ("gauge-log", "tides")]
    assert totals == [1, 0]
    which = {"kind": "tidy", "id": change["id"]}
    assert panel.get("change/text", **which).status == 422
    [event] = panel.post("change/reject", **which).data["events"]
    resolved = next(event for event in events if event[0] != "changed")
    assert resolved == ("approval.resolved", which | {"outcome": "rejected", "event": event})


def test_a_merge_lands_only_as_it_was_shown_and_one_undo_reverses_it(panel, home):
    which, entries = merge(panel), home.entries()
    seen = panel.get("change", **which).data["digest"]
    put_jobs(home, evening=[ABSORBED])
    assert panel.post("change/approve", **which, digest=seen).code == "ERR_STALE"
    digest = panel.get("change", **which).data["digest"]
    [event] = panel.post("change/approve", **which, digest=digest).data["events"]
    assert names(panel.get("skills", only="archived")) == [ABSORBED]
    assert {"the job evening", "MEMORY §1"} <= dependants(panel, HEIR)
    assert OWN_COMMAND in panel.get("history/diff", event=event).data["diff"]
    assert panel.post("undo", event=event).data["held"] == []
    assert (names(panel.get("skills", only="archived")), home.entries()) == ([], entries)


def test_the_preview_of_an_edited_merge_names_what_it_loses(panel):
    which = merge(panel)
    text = panel.get("change/text", **which).data["text"].replace(OWN_COMMAND, "true")
    preview = panel.post("change/preview", **which, text=text).data
    assert any(w["kind"] == "lost" and OWN_COMMAND in w["message"] for w in preview["warnings"])
    assert panel.post("change/preview", **which, text=" ").status == 422
    assert panel.get("change/text", kind="tidy", id="../x").status == 404
    digest = panel.get("change", **which).data["digest"]
    panel.post("change/approve", **which, digest=digest, text=text)
    assert panel.get("skill", name=HEIR).data["text"] == text


def test_a_tidying_that_no_longer_applies_is_counted_and_dropped(panel, home):
    which = merge(panel)
    home.skill(HEIR, "Call the plumber.\n")
    assert panel.get("inbox").data["inapplicable"] == 1
    assert not panel.get("change", **which).data["canApprove"]
    assert panel.post("changes/reject-inapplicable", kind="tidy").data["decided"] == [which["id"]]


def test_one_tidy_runs_at_a_time_and_the_panel_goes_on(panel, home, tmp_path):
    assert panel.get("skills/tidy-state").data["model"] is None
    assert panel.post("skills/tidy", model="command:true").status == 400
    with ThreadPoolExecutor() as pool, held_command(home, tmp_path / "release"):
        assert panel.post("skills/tidy").data["unjudged"] == 1  # the rules ask no model
        asked = pool.submit(panel.post, "skills/tidy", withModel=True)
        while not panel.get("skills/tidy-state").data["isTidying"]:
            assert not asked.done(), asked.result().data
            time.sleep(0.02)
        assert panel.get("skills").status == panel.get("skills/check").status == 200
        assert panel.post("skills/tidy", withModel=True).code == "ERR_LOCKED"
        assert panel.post("skills/merge", name=ABSORBED, into=HEIR).code == "ERR_LOCKED"
    assert asked.result().status == 200
    state = panel.get("skills/tidy-state").data
    assert (state["isTidying"], state["model"]) == (False, "command:sh")
