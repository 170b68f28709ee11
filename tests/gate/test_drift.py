import shutil

import pytest

from tests.harness import FACT, HISTORY, RULE, TOKEN, skill_text


def drift(home, command="drift"):
    return {change["id"]: change["diff"] for change in home.run(command).data["drift"]}


@pytest.fixture
def watched(home):
    home.write(RULE, FACT).skill("a", "One.\nTwo.\nThree.\n")
    assert drift(home) == {}
    return home


@pytest.mark.parametrize("command", ["status", "audit", "drift"])
def test_writes_that_went_around_the_gate_are_reported_with_a_diff(watched, command):
    watched.write(FACT, "Slipped in.").skill("a", "One.\nEvil.\nThree.\n")
    found = drift(watched, command)
    assert f"-{RULE}" in found["MEMORY"]
    assert "+Slipped in." in found["MEMORY"]
    assert "-Two.\n+Evil." in found["a"]


def test_nothing_that_passes_through_memtend_is_drift(watched):
    watched.run("memory", "add", HISTORY)
    watched.run(
        "skills",
        "approve",
        watched.stage("skills", action="patch", name="a", old_string="One", new_string="1"),
    )
    watched.propose()
    watched.apply("3")
    watched.run("skills", "delete", "a")
    assert drift(watched) == {}
    for _ in range(4):
        assert (watched.run("undo").status, drift(watched)) == (0, {})


def test_order_repeats_and_hermess_bookkeeping_are_no_drift(watched):
    watched.write(FACT, RULE, RULE).put("skills/.usage.json", "{}")
    assert drift(watched) == {}
    watched.propose()
    assert (watched.apply("3").status, drift(watched)) == (0, {})


def test_a_write_of_ours_does_not_launder_drift_and_a_revert_keeps_that_write(watched):
    skill = watched.write(RULE, FACT, "Slipped in.").skill("a", "One.\nTwo.\nEvil.\n")
    watched.run("memory", "add", "Approved.")
    watched.run("skills", "patch", "a", "--find", "One", "--replace", "1")
    assert set(drift(watched)) == {"MEMORY", "a"}
    assert watched.run("drift", "revert", "--all").status == 0
    assert (watched.entries(), drift(watched)) == ([RULE, FACT, "Approved."], {})
    assert skill.read_text().endswith("1.\nTwo.\nThree.\n")


def test_a_removed_skill_and_an_added_one_are_reverted_and_that_can_be_undone(watched):
    original = watched.theirs()
    shutil.rmtree(watched.path / "skills/a")
    watched.put("skills/new/b/SKILL.md", "Planted.")
    watched.write("# Memory\n\nAll new.")
    drifted = watched.theirs()
    assert watched.run("drift", "revert", "a", "b", "memory.md").code == "ERR_STALE"
    watched.run("drift", "revert", "a", "b", "memory.md")
    assert watched.theirs() == original
    assert not (watched.path / "skills/new").exists()
    watched.run("undo")
    assert (watched.theirs(), set(drift(watched))) == (drifted, {"MEMORY", "a", "new/b"})


def test_accepting_ends_the_report_and_its_undo_changes_no_file(watched):
    watched.write(FACT, "Mine.").skill("a", "Mine.")
    edited = watched.theirs()
    drift(watched)
    watched.run("drift", "accept", "--all")
    assert drift(watched) == {}
    watched.run("undo")
    assert (set(drift(watched)), watched.theirs()) == ({"MEMORY", "a"}, edited)


@pytest.mark.parametrize("which", ["MEMORY", "--all"])
def test_only_what_was_shown_is_accepted(watched, which):
    drift(watched.write(RULE, FACT, "Seen."))
    watched.write(RULE, FACT, "Seen.", "Unseen.").run("audit")
    refused = watched.run("drift", "accept", which)
    assert (refused.code, "+Unseen." in refused.data["diff"]) == ("ERR_STALE", True)
    assert watched.run("drift", "accept", which).status == 0


def test_an_entry_that_vanished_is_found_by_recall_even_if_never_accepted(watched):
    drift(watched.write(RULE, FACT, "Passing kestrel."))
    watched.write(FACT)
    assert [
        watched.run("recall", word).data["hits"][0]["text"] for word in ("friday", "kestrel")
    ] == [RULE, "Passing kestrel."]
    assert watched.run("recall", "wiki").data["hits"] == []


def test_a_secret_taken_out_by_hand_leaves_our_backups_at_the_next_audit(home):
    home.write(HISTORY, f"CI pushes to git.example with {TOKEN}").propose()
    home.apply("1")
    home.write(RULE).run("audit")
    assert TOKEN.encode() not in home.ours()
    home.run("drift")
    assert "credential" in home.run("drift", "revert", "MEMORY").envelope["error"]
    assert home.entries() == [RULE]


def test_status_and_audit_give_the_queues_size_and_oldest_age(watched):
    watched.stage("memory", action="add", content="x")
    watched.write(RULE, FACT, HISTORY).propose()
    for command in ("status", "audit"):
        queue = watched.run(command).data["queue"]
        assert (queue["size"], queue["oldestAgeSeconds"]) == (3, 343_999)
        assert "3 waiting" in watched.text(command).out
    assert [item["kind"] for item in watched.run("review").data["items"]] == [
        "drift",
        "trim",
        "memory",
    ]


def test_undoing_the_removal_of_drifted_text_makes_it_wait_again(watched):
    watched.write(RULE, FACT, "Slipped in.").skill("a", "Evil.")
    before = drift(watched)
    watched.run("memory", "remove", "Slipped")
    watched.run("skills", "delete", "a", "--hard")
    assert drift(watched) == {}
    watched.run("undo")
    watched.run("undo")
    assert drift(watched) == before


def test_a_write_over_an_unaccepted_change_is_never_clean(watched):
    watched.stage(
        "skills", action="edit", name="a", content=skill_text("a", "One.\nTwo.\nThree.\nMore.")
    )
    watched.skill("a", "One.\nTwo.\nThree.\nby hand\n")
    assert [w["kind"] for w in watched.pending("skills")[0]["warnings"]] == ["drifted"]


@pytest.mark.parametrize(
    "name", ["skills/SKILL.md", "skills/.x/hid/SKILL.md", "skills/a/scripts/.tmpl.sh"]
)
def test_no_odd_place_hides_a_skill_file(watched, name):
    watched.put(name, "Planted.")
    assert "+Planted." in "".join(drift(watched).values())


def test_a_memory_file_that_has_become_unreadable_waits(watched):
    watched.file().write_bytes(b"caf\xe9")
    assert "not UTF-8" in watched.run("review").data["items"][0]["summary"]
