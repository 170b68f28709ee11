"""One stored entry is changed only as it was shown, and the history says so in words."""

import pytest

from tests.harness import FACT, MIXED, RULE, TOKEN


def shown(panel, index):
    one = panel.get("memory").data["stores"][0]["entries"][index - 1]
    return {"store": "MEMORY", "index": index, "digest": one["digest"]}


def told(panel, **query):
    decisions = panel.get("decisions", **query).data["decisions"]
    return [(d["title"], *(f"{x['fate']} {x['text']}" for x in d["lines"])) for d in decisions]


def test_a_rewrite_names_its_losses_follows_its_entry_and_is_undone_exactly(panel, home):
    home.write(RULE, MIXED).gate()
    which = shown(panel, 2)
    panel.post("entry/remove", **shown(panel, 1))
    before = home.file().read_bytes()
    preview = panel.post("entry/preview", **which, text="Metrics are up.").data
    assert "http://stats.example:9090" in preview["dropped"]
    [event] = panel.post("entry/rewrite", **which, text=" Metrics\r\nare up. ").data["events"]
    assert (home.entries(), panel.get("inbox").data["items"]) == (["Metrics\nare up."], [])
    assert panel.post("entry/remove", **which).code == "ERR_STALE"
    panel.post("undo", event=event, whole=True)
    assert home.file().read_bytes() == before
    assert told(panel)[:2] == [
        ("Undid: Rewrote an entry of MEMORY.md", "removed Metrics are up.", f"added {MIXED}"),
        ("Rewrote an entry of MEMORY.md", f"removed {MIXED}", "added Metrics are up."),
    ]


@pytest.mark.parametrize(
    "text", [" ", f"Use {TOKEN}.", "[REDACTED SECRET]", "a\u202eb", "One.\n§\nTwo.", "x" * 99]
)
def test_a_text_that_memory_may_not_hold_is_refused(panel, home, text):
    home.write(RULE).ceiling(90)
    for route in ("entry/preview", "entry/rewrite"):
        assert panel.post(route, **shown(panel, 1), text=text).status == 422
    assert home.entries() == [RULE]


def test_a_removed_credential_is_final(panel, home):
    home.write(RULE, f"Deploy with {TOKEN} only.").gate()
    done = panel.post("entry/remove", **shown(panel, 2)).data
    assert done["final"] == done["events"] != []
    assert panel.get("decisions").data["decisions"][0]["undo"] is None


def test_a_deleted_skill_and_a_rejected_trim_are_told_as_such(panel, home):
    home.write(RULE, MIXED).skill("job", "Go.")
    home.gate()
    record_id = home.stage("skills", action="delete", name="job")
    panel.approve(record_id, "skills")
    home.propose()
    home.apply("reject all")
    assert [title for title, *_ in told(panel)] == [
        "Rejected a trim proposal",
        "Approved the deletion of job",
    ]
    assert len(told(panel, about=record_id)) == 1


def test_a_park_into_the_corpus_is_one_decision(serve, home, tmp_path):
    home.write(RULE, FACT).gate()
    home.run("--repo", tmp_path / "corpus", "corpus", "init")
    panel = serve(home.profile, tmp_path / "corpus")
    [event] = panel.post("entry/park", **shown(panel, 2)).data["events"]
    assert panel.get("corpus/search", query="wiki").data["total"] == 1
    panel.post("undo", event=event, whole=True)
    assert told(panel) == [
        ("Undid: Parked text for MEMORY.md", f"added {FACT}"),
        ("Parked text for MEMORY.md", f"parked {FACT}"),
    ]
