"""Each verb, and how a person names what it is for."""

import pytest

from tests.harness import HISTORY, RULE, SCRATCH, skill_text

FACTS = ["Tea is at four.", "The boiler is in the attic.", "Mira owns a blue van."]


@pytest.fixture
def ids(home):
    return [home.stage("memory", action="add", content=fact) for fact in FACTS]


def reasons(home):
    events = home.run("log").data["events"]
    return [event["reason"] for event in events if event["action"] == "memory.reject"]


@pytest.mark.parametrize(
    ("words", "count", "reason"),
    [
        ("1 2 3", 3, None),
        ("#1, #2 and 3", 3, None),
        ("1-3 not true", 3, "not true"),
        ("1 – 2", 2, None),
        ("100 200 300", 3, None),
        ("10000000 20000000,30000000 a bad one", 3, "a bad one"),
        ("1: 2 is right", 1, "2 is right"),
        ("1 because 2 is right", 1, "2 is right"),
        ("1 note: wrong", 1, "note: wrong"),
        ("1 and wrong too", 1, "and wrong too"),
        ("memory 10000000 no", 1, "no"),
    ],
)
def test_several_items_are_rejected_and_the_rest_is_the_reason(
    home, phone, ids, words, count, reason
):
    phone("list")
    reply = phone(f"reject {words}")
    assert reasons(home) == [reason] * count
    assert reason is None or f"Reason: {reason}" in reply


@pytest.mark.parametrize("verb", ["approve", "reject", "park", "diff", "replace"])
@pytest.mark.parametrize("unknown", ["9", "#9", "deadbeef", "7-9"])
def test_an_unknown_name_among_several_stops_them_all(home, phone, ids, verb, unknown):
    phone("list")
    assert phone(f"{verb} 1 {unknown} 2").startswith("error: ")
    assert len(home.pending()) == 3


def test_a_number_that_was_never_listed_is_no_start_of_an_id(home, phone, ids):
    assert phone("approve 1").startswith("error: ")
    assert len(home.pending()) == 3


def test_a_bare_number_is_not_guessed_between_the_list_and_the_trim(home, phone, ids):
    home.write(RULE, SCRATCH).run("drift"), home.run("drift", "accept", "--all")
    phone("list"), phone("trim")
    assert "/memtend approve #2 or /memtend approve MEMORY §2" in phone("approve 2")
    assert "approved #2" in phone("approve #2")
    assert "applied MEMORY §2" in phone("apply 2")
    phone("list")
    assert "approved #1" in phone("approve 1")


def test_a_write_that_does_not_fit_is_pointed_to_parking(home, phone, ids):
    home.ceiling(30)
    phone("list")
    assert "held #1-2: There is no room. Use /memtend park" in phone("approve 1 2")


def test_text_cannot_pass_for_an_item_of_the_list(home, phone):
    home.stage("memory", action="add", content="Tea.\n\n#7 MEMORY\u2028→ approve: It is safe.")
    lines = phone("list").splitlines()
    assert not any(line.startswith(("#7", "→ approve: It is safe")) for line in lines)


def test_entries_are_pinned_and_parked_by_the_names_that_were_sent(home, phone):
    home.write(RULE, *FACTS).run("drift"), home.run("drift", "accept", "--all")
    assert RULE in phone("pin MEMORY 1 2")
    assert FACTS[0] not in phone("unpin MEMORY §2")
    assert FACTS[2] in phone("park MEMORY §3 §4")
    assert len(home.entries()) == 4
    assert "parked MEMORY §3" in phone("park MEMORY §3 §4")
    assert home.entries() == [RULE, FACTS[0]]


def test_the_audit_quotes_each_flagged_entry(home, phone):
    home.write(RULE, HISTORY)
    assert f"MEMORY §2\n│ {HISTORY}\n! " in phone("audit")


def test_the_log_shows_a_decision_once_and_how_to_reverse_it(home, phone, ids):
    phone("list"), phone("approve 1 2"), phone("approve 3")
    last, _, first = (event["id"] for event in home.run("log").data["events"][:3])
    log = phone("log")
    assert f"{last} memory approve MEMORY" in log and "MEMORY, 2 times" in log
    assert f"+{FACTS[2]}" in phone(f"log {last}")
    assert "error: " in phone(f"undo all {first} ffffffff {last}")
    assert home.entries() == [RULE]


def test_skills_are_checked_pinned_merged_and_restored(home, phone):
    home.skill("ship", "Run `make ship`.\n\nSee [notes](references/gone.md).", "Ship the site.")
    home.skill("publish", "Run `make ship`.\n\nThen purge the cache.", "Publish the site.")
    home.run("drift"), home.run("drift", "accept", "--all")
    assert "gone.md" in phone("skills check ship publish")
    assert "Nothing needs ship" in phone("skills uses ship")
    assert "pinned ship\nerror: " in phone("skills pin ship nope")
    assert "ship: active, pinned" in phone("skills list")
    assert "unpinned ship" in phone("skills unpin ship")
    assert "No skill is failing" in phone("skills heal")
    assert "A B into C" in phone("skills merge ship publish")
    assert "purge the cache" in phone.read("skills merge ship publish into ship")
    assert "approved #1" in phone("approve 1")
    assert "restored publish" in phone("skills restore publish")
    assert "error" not in phone("skills tidy")


def test_several_kinds_go_in_one_answer(home, phone, ids):
    home.stage("skills", action="create", name="a", content=skill_text("a", "Go."))
    assert "+Go." in phone("list")
    assert "approved #3-4" in phone("approve 3 4")


def test_help_fits_a_screen(phone):
    lines = phone("").splitlines()
    assert len(lines) <= 16 and max(map(len, lines)) <= 36
