import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.harness import DETAIL, FACT, HISTORY, MIXED, MIXED_TRIMMED, RULE, SCRATCH, TOKEN, Home


def test_undo_reverses_a_whole_answer_with_its_notes_and_can_itself_be_undone(home):
    home.write(HISTORY, DETAIL).write(SCRATCH, store="USER").ceiling(210).propose()
    before = home.theirs()
    home.apply("MEMORY 1 2 USER 1")
    after = home.theirs()
    events = home.run("undo").data["events"]
    assert home.theirs() == before
    assert home.run("undo").code == "ERR_NOT_FOUND"
    for event in events:
        home.run("undo", event[:6])
    assert home.theirs() == after


def test_undo_keeps_later_writes_and_puts_entries_back_in_place(home):
    home.write(RULE, HISTORY, SCRATCH, MIXED).propose()
    event = home.apply("2 3 4").data["events"][0]
    home.write("New on top.", *home.entries(), FACT)
    assert home.run("undo", event).status == 0
    assert home.entries() == ["New on top.", RULE, HISTORY, SCRATCH, MIXED, FACT]
    assert home.run("undo", event).code == "ERR_STALE"


def test_an_undone_entry_can_be_applied_again(home):
    home.write(HISTORY).propose()
    home.apply("1")
    home.run("undo")
    assert (home.apply("1").status, home.entries()) == (0, [])


def test_an_entry_that_was_edited_since_is_left_alone(home):
    home.write(HISTORY, MIXED).propose()
    home.apply("1 2")
    home.write(MIXED_TRIMMED + " Edited.")
    ran = home.run("undo")
    assert (ran.status, ran.data["held"][0]["index"]) == (3, 2)
    assert home.entries() == [HISTORY, MIXED_TRIMMED + " Edited."]


def test_a_note_that_was_edited_since_is_left_alone(home):
    home.write(DETAIL).ceiling(210).propose()
    home.apply("1")
    note = home.put("notes/archive-layout.md", "Mine now.")
    assert "left as it is" in home.run("undo").err
    assert (home.entries(), note.read_text()) == ([DETAIL], "Mine now.")


def test_a_purged_secret_stays_gone_and_no_placeholder_is_written(home):
    home.write(HISTORY, f"CI pushes to git.example with {TOKEN}").propose()
    home.apply("1 2")
    ran = home.run("undo")
    assert (ran.status, "purged" in ran.data["held"][0]["reason"]) == (3, True)
    assert home.entries() == [HISTORY, "CI pushes to git.example with (removed)"]


def test_recall_finds_all_that_left_best_first(home):
    home.write(HISTORY, MIXED, "昨天把库存表核对完毕。").propose()
    home.apply("1 2 3")
    hits = home.run("recall", "restarting", "exporters", "yesterday").data["hits"]
    assert [hit["text"] for hit in hits] == [MIXED, HISTORY]
    assert hits[0]["source"] == "MEMORY §2 (TRIM)"
    assert len(home.run("recall", "库存").data["hits"]) == 1


def test_each_retrieval_test_of_a_proposal_works(home):
    items = (
        home.write(HISTORY, MIXED, DETAIL, "Вчера исправил выгрузку.")
        .ceiling(210)
        .propose()["entries"]
    )
    home.apply("1 2 3 4")
    for item in items:
        query = item["retrieval"].split('"')[1]
        assert home.run("recall", query).data["hits"][0]["text"] == item["current"]


@given(st.data())
def test_any_edits_undone_in_any_order_lose_nothing(data):
    entries = [
        f"Note {word}."
        for word in data.draw(st.lists(st.sampled_from("pqrs"), min_size=1, max_size=5))
    ]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder)).write(*entries)
        home.propose()
        events, added = [], []
        for number in data.draw(st.lists(st.integers(1, len(entries)), unique=True)):
            words = data.draw(
                st.sampled_from([f"remove {number}", f"rewrite {number} as New {number}."])
            )
            events += home.apply(words).data["events"]
            if data.draw(st.booleans()):
                added.append(f"Added {number}.")
                home.write(*home.entries(), added[-1])
        for event in data.draw(st.permutations(events)):
            home.run("undo", event)
        assert set(home.entries()) == {*entries, *added}
        assert home.run("log", "--verify").status == 0


def test_a_keep_is_an_event_and_its_undo_leaves_other_choices(home):
    home.write(HISTORY, SCRATCH, RULE).propose()
    keeping = home.apply("keep 1").data["keeping"]
    home.apply("keep 2")
    home.run("pin", "MEMORY 3")
    assert home.run("audit").data["flags"] == []

    undone = home.run("undo", keeping).data

    assert [flag["index"] for flag in home.run("audit").data["flags"]] == [1]
    assert [item["kind"] for item in home.run("review", "--list").data["items"]] == ["trim"]
    assert [pin["index"] for pin in home.run("pin").data["pins"]] == [3]
    home.run("undo", *undone["events"])
    assert home.run("audit").data["flags"] == []
