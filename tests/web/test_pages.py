"""The routes behind the pages other than the inbox."""

import json
import time
from datetime import timedelta

from memtend.client.sample_corpus import REF, fold, plant
from memtend.core import clock
from memtend.corpus.store import Corpus
from memtend.hosts.hermes.host import Hermes
from memtend.web.route import Site
from tests.harness import FACT, HISTORY, MIXED, RULE, SCRATCH


def choice(index, action, text=""):
    return {"store": "MEMORY", "index": index, "action": action, "text": text}


def test_memory_shows_the_audits_flags_and_saves_none(panel, home):
    home.write(RULE, SCRATCH)
    entries = panel.get("memory").data["stores"][0]["entries"]
    assert not (home.profile.state / "audits").exists()
    assert [flag for e in entries for flag in e["flags"]] == home.run("audit").data["flags"] != []


def test_a_trim_ends_at_the_projected_size_which_joins_the_sizes_over_time(panel, home):
    home.write(RULE, SCRATCH, MIXED, HISTORY, FACT).run("audit")
    start = len(home.file().read_text())
    proposal = panel.post("trim/propose", force=True).data["id"]
    choices = [choice(2, "apply"), choice(3, "apply"), choice(4, "keep")]
    choices += [choice(1, "rewrite", " Never deploy late.\r\n"), choice(5, "remove")]
    projected = panel.post("trim/preview", proposal=proposal, choices=choices).data["totals"]
    assert panel.post("trim/apply", proposal=proposal, choices=choices).data["held"] == []
    assert projected["MEMORY"]["projected"] == len(home.file().read_text()) < start
    sizes = [size["chars"] for size in panel.get("memory/sizes").data["sizes"]["MEMORY"]]
    assert sizes == [start, projected["MEMORY"]["projected"]]
    assert panel.get("trim").data["proposal"] is None
    assert panel.get("recall", query="wiki").data["hits"][0]["text"] == FACT


def test_an_unclear_choice_changes_nothing(panel, home):
    proposal = home.write(RULE, SCRATCH).propose()["id"]
    twice = [choice(2, "apply"), choice(2, "keep")]
    for choices in ([choice(1, "rewrite", " ")], [choice(9, "remove")], twice):
        assert panel.post("trim/apply", proposal=proposal, choices=choices).status == 400
    assert panel.post("trim/apply", proposal="", choices=[choice(2, "apply")]).status == 400
    assert home.entries() == [RULE, SCRATCH]


def test_skills_say_when_the_sweep_will_take_them_and_count_no_view(panel, home):
    def used(days):
        return {"created_by": "agent", "last_used_at": str(clock.now() - timedelta(days=days))}

    for name in ("fresh", "old", "mine"):
        home.skill(name, f"About {name} things.\n")
    home.put("skills/.usage.json", json.dumps({"fresh": used(10.5), "old": used(40.5)}))
    usage = home.usage()

    def days():
        found = panel.get("skills").data["skills"]
        return {s["skill"]["name"]: (s["daysUntilStale"], s["daysUntilArchived"]) for s in found}

    assert days() == {"fresh": (20, 80), "old": (0, 50), "mine": (None, None)}
    assert "About old" in panel.get("skill", name="old").data["text"]
    assert panel.get("skill/asset", name="old", path="../mine/SKILL.md").status == 404
    assert home.usage() == usage
    panel.post("skill/pin", name="old", pinned=True)
    assert days()["old"] == (None, None)
    assert [e["action"] for e in panel.get("skill", name="old").data["history"]] == ["skills.pin"]


def test_a_branch_is_decided_only_at_the_tip_that_was_shown(serve, tmp_path):
    plant(tmp_path / "corpus")
    fold(tmp_path / "corpus")
    panel, corpus = serve(None, tmp_path / "corpus"), Corpus(tmp_path / "corpus")
    assert panel.get("memory").status == 404
    tip, main = panel.get("branch", ref=REF).data["tip"], corpus.head()
    for verb in ("merge", "discard"):
        assert panel.post(f"branch/{verb}", ref=REF, tip=main).code == "ERR_STALE"
    assert panel.post("branch/discard", ref=REF, tip=tip).status == 200
    assert panel.get("inbox").data["total"] == 0
    assert panel.post("branch/restore", ref="main", tip=tip).status == 400
    assert len(panel.post("branch/restore", ref=REF, tip=tip).data["branches"]) == 1
    event = panel.post("branch/merge", ref=REF, tip=tip).data["event"]
    assert corpus.head() == tip
    assert panel.get("history").data["events"][0]["id"] == event


def test_a_broken_chain_is_reported_beside_the_events(panel, home, add):
    home.write(FACT).gate().run("memory", "approve", add(RULE))
    assert panel.get("history").data["broken"] is None
    ledger = home.profile.state / "ledger.jsonl"
    ledger.write_text(ledger.read_text().replace("assistant_tool", "foreground"))
    history = panel.get("history").data
    assert "line 1 was edited" in history["broken"] and history["total"] == 1


def test_a_control_changes_only_the_profile_that_is_named(serve, home):
    for name in ("work", "play", "Not A Name"):
        home.put(f"profiles/{name}/config.yaml", "# mine\n")
    panel = serve(Hermes(home.path / "profiles/play"))
    profiles = {one["name"]: one["isCurrent"] for one in panel.get("panel").data["profiles"]}
    assert profiles == {"default": False, "play": True, "work": False}
    assert panel.post("settings", "work", control="killSwitch", on=True).data["killSwitch"]
    text = (home.path / "profiles/work/config.yaml").read_text()
    assert "# mine" in text and "skill_creation_enabled: false" in text
    assert not panel.get("settings").data["killSwitch"]


def test_the_skill_report_and_the_skills_queue_are_both_remembered(home):
    home.skill("tides", "Read the table.")
    site = Site(home.profile, None)

    def look():
        time.sleep(0.05)  # nothing is remembered of a file that has only just changed
        client = site.client()
        return client.skill_report(), client.kept(client.writes("skills")).listed

    look()  # the first look may write a cache, which changes a stamp
    (report, queue), (same_report, same_queue) = look(), look()
    assert report is same_report and queue is same_queue
