import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.cli.call import Call
from memtend.cli.walk import walk
from memtend.core import clock
from memtend.trim.advice import Advice
from memtend.trim.proposal import load_proposal, open_items, open_proposal
from tests.harness import FACT, RULE, SCRATCH, TOKEN, Home
from tests.trim.authors import ALL, BACKUP, KEPT, MERGED, PLACE, merge_by_agent, submit


@pytest.fixture
def merging(home):
    home.write(BACKUP, RULE, PLACE, SCRATCH).write(FACT, KEPT, store="USER")
    assert merge_by_agent(home, "MEMORY §1", "MEMORY §3", "USER §2") == []
    return home


def both(home):
    return home.entries(), home.entries("USER")


def test_the_members_are_moves_to_one_entry_and_together_shorter(merging):
    entries = merging.run("trim", "show").data["entries"]
    members = [entry for entry in entries if entry["group"]]
    assert len({(m["verdict"], m["group"], m["destination"]) for m in members}) == 1
    assert (members[0]["verdict"], members[0]["destination"]) == ("MOVE", "MEMORY §1")
    assert [m["replacement"] for m in members] == [MERGED, None, None]
    assert sum(m["after"] for m in members) < sum(m["before"] for m in members)
    assert [bool(entry["check"]) for entry in entries] == [bool(e["group"]) for e in entries]


def test_a_merge_across_the_files_lands_and_is_recalled(merging):
    before = set(merging.theirs())
    assert merging.apply(ALL).status == 0
    assert both(merging) == ([MERGED, RULE, SCRATCH], [FACT])
    assert set(merging.theirs()) == before
    assert merging.run("recall", "backup kept").data["hits"][0]["text"] == KEPT


def test_the_text_takes_the_place_of_the_first_that_is_named(home):
    home.write(BACKUP, PLACE).write(FACT, KEPT, RULE, store="USER")
    merge_by_agent(home, "USER §2", "MEMORY §1", "MEMORY §2")
    home.apply("MEMORY 1 and 2, USER 2")
    assert both(home) == ([], [FACT, MERGED, RULE])


def test_naming_some_applies_none_and_says_which_are_missing(merging):
    before = merging.theirs()
    failure = merging.apply("MEMORY 1").envelope
    assert (failure["code"], merging.theirs()) == ("ERR_HELD", before)
    assert "MEMORY §3, USER §2" in failure["error"]
    assert "apply MEMORY §1, MEMORY §3, USER §2" in failure["suggestions"][0]
    assert [done["index"] for done in merging.apply("MEMORY 3 and 4").data["applied"]] == [4]


@pytest.mark.parametrize(
    ("own", "left"),
    [
        ("keep USER 2", [FACT, KEPT]),
        ("remove USER 2", [FACT]),
        ("rewrite USER 2 as Backups last a month.", [FACT, "Backups last a month."]),
    ],
)
def test_another_answer_for_one_member_ends_the_merge(merging, own, left):
    outcome = merging.apply(f"apply MEMORY 1 and 3, {own}").data
    assert [held["index"] for held in outcome["held"]] == [1, 3]
    assert both(merging) == ([BACKUP, RULE, PLACE, SCRATCH], left)
    assert [item.name for item in open_proposal(merging.profile)[1]] == ["MEMORY §4"]


@pytest.mark.parametrize("obstacle", ["pin", "change", "gone"])
def test_one_held_member_holds_all(merging, obstacle):
    if obstacle == "pin":
        merging.run("pin", "USER", "2")
    else:
        merging.write(FACT, *([f"{KEPT} Or longer."] if obstacle == "change" else []), store="USER")
    before = merging.theirs()
    failure = merging.apply(ALL).envelope
    assert (failure["code"], merging.theirs()) == ("ERR_HELD", before)
    assert "USER §2 is held" in failure["data"]["held"][-1]["reason"]


@pytest.mark.parametrize("event", [None, 0, 1])
def test_undo_is_whole_whichever_event_is_named_and_so_is_its_own_undo(merging, event):
    before = merging.theirs()
    events = merging.apply(ALL).data["events"]
    after = merging.theirs()
    undone = merging.run("undo", *([] if event is None else [events[event]])).data
    assert (merging.theirs(), undone["held"]) == (before, [])
    merging.run("undo", undone["events"][0])
    assert merging.theirs() == after


def test_undo_leaves_all_of_a_merge_whose_text_has_changed(merging):
    merging.apply(f"{ALL}, MEMORY 4")
    merging.write(f"{MERGED} Encrypted.", RULE)
    assert len(merging.run("undo").data["held"]) == 3
    assert both(merging) == ([f"{MERGED} Encrypted.", RULE, SCRATCH], [FACT])


def test_undo_brings_back_a_member_that_reads_like_the_merged_text(home):
    home.write(MERGED, BACKUP)
    merge_by_agent(home, "MEMORY §2", "MEMORY §1")
    home.apply("1 and 2")
    home.write(*home.entries(), RULE).run("undo")
    assert home.entries() == [MERGED, BACKUP, RULE]


def test_a_merge_does_not_take_a_file_over_its_ceiling(home):
    home.ceiling(2200, len(MERGED) + 5).write(BACKUP, PLACE).write(KEPT, FACT, store="USER")
    merge_by_agent(home, "USER §1", "MEMORY §1", "MEMORY §2")
    assert home.apply("MEMORY 1 and 2, USER 1").code == "ERR_OVER_CEILING"


@pytest.mark.parametrize(
    ("names", "text", "reason"),
    [
        (["MEMORY §1"], "Backup: 02:00.", "two entries"),
        (["MEMORY §1", "MEMORY §1"], "Backup: 02:00.", "two entries"),
        (["MEMORY §1", "MEMORY §9"], MERGED, "no such entry"),
        (["the first", "MEMORY §1"], MERGED, "no such entry"),
        (["MEMORY §1", "MEMORY §2"], f"{BACKUP}{PLACE}", "not shorter"),
        (["MEMORY §1", "MEMORY §2"], "Backup.\n§\nNightly.", "split"),
        (["MEMORY §1", "MEMORY §3"], MERGED, "pinned"),
        (["MEMORY §1", "MEMORY §4"], MERGED, "credential"),
    ],
)
def test_a_merge_that_cannot_be_is_refused(home, names, text, reason):
    home.write(BACKUP, PLACE, KEPT, f"The backup logs in with {TOKEN}.").run("pin", "MEMORY", "3")
    [refusal] = merge_by_agent(home, *names, text=text)
    assert reason in refusal.reason
    assert not any(item.group for item in load_proposal(home.profile).entries)


def test_an_entry_is_in_one_merge_at_most(home):
    home.write(BACKUP, PLACE, KEPT)
    first = Advice(("MEMORY §1", "MEMORY §2"), "MERGE", text=BACKUP)
    [refusal] = submit(home, first, Advice(("MEMORY §3", "MEMORY §2"), "MERGE", text=KEPT))
    assert "two verdicts" in refusal.reason


def test_the_walk_asks_once_for_a_merge(merging):
    answers = iter(["apply", "skip"])
    items = open_items(merging.profile, load_proposal(merging.profile))
    call = Call("trim apply", merging.path, clock.now(), json=False)
    answer = walk(call, items, lambda *options, default: next(answers))
    assert [d.name for d in answer.decisions] == ["MEMORY §1", "MEMORY §3", "USER §2"]


def test_every_view_shows_a_merge_as_one(merging):
    text = merging.text("trim", "show").out
    assert "## MEMORY §1 + MEMORY §3 + USER §2" in text
    assert [text.count(part) for part in (BACKUP, PLACE, KEPT, MERGED)] == [1] * 4


@given(order=st.permutations([BACKUP, PLACE, KEPT, RULE]), split=st.integers(0, 4), data=st.data())
def test_any_answer_applies_all_or_none_and_can_be_undone(tmp_path_factory, order, split, data):
    home = Home(tmp_path_factory.mktemp("merge"))
    home.write(*order[:split]).write(*order[split:], store="USER")
    names = [
        f"MEMORY §{at + 1}" if at < split else f"USER §{at - split + 1}"
        for at in map(order.index, (BACKUP, PLACE, KEPT))
    ]
    merge_by_agent(home, *names)
    before = home.theirs()
    named = data.draw(st.just(names) | st.lists(st.sampled_from(names), min_size=1, unique=True))
    home.apply(", ".join(named))
    if len(named) == len(names):
        assert sorted(home.entries() + home.entries("USER")) == sorted([MERGED, RULE])
        home.run("undo")
    assert home.theirs() == before
