"""Groups, parking, replacing and the plan, from a phone."""

import re

import pytest

from tests.chat.conftest import MORE, Phone
from tests.harness import HISTORY, RULE

PORT = "The stock service on kettle listens on port 8412."
PORT_AGAIN = "Stock service on kettle: listens on port 8412."
WISH = "Always answer in Dutch."


def add(home, *texts):
    return [home.stage("memory", action="add", content=text) for text in texts]


def test_a_group_is_listed_once_and_decided_as_one(home, phone):
    add(home, PORT, PORT_AGAIN, PORT, WISH)
    listed = phone("list")
    assert "4 waiting, in 2 decisions" in listed and listed.count("8412") == 2
    [number] = re.findall(r"#(\d) MEMORY, best of 3", listed)
    assert phone(f"diff {number}").count("8412") == 2
    assert "settled 2 more" in phone(f"reject {number}")
    phone("undo"), phone("list")
    assert "settled 2 more" in phone("approve 1-9")
    assert (len(home.entries()), home.pending()) == (3, [])


def test_the_list_and_the_plan_send_the_text_of_what_they_would_drop(home, phone):
    add(home, PORT, PORT.replace("8412", "9000"))
    listed = phone("list")
    assert "in 1 decision." in listed
    for text in (listed, phone("advice"), home.text("review", "--plan").out):
        assert "8412" in text and "9000" in text


@pytest.mark.parametrize("verb", ["approve", "park", "reject"])
def test_a_member_that_only_others_were_shown_keeps_waiting(home, phone, verb):
    _, winner = add(home, PORT, PORT.replace("8412", "9000"))
    Phone(home, "telegram:2")("list"), home.run("review", "--list")
    assert "Still waiting, of the same group: #1." in phone(f"{verb} {winner}")
    assert len(home.pending()) == 1


def test_a_warned_write_that_came_after_the_others_were_sent_is_not_rejected(home, phone):
    add(home, "Fixed the build on 2026-03-04.")
    assert "Fixed the build" in phone("reject warned dated")
    add(home, "Had a stent fitted on 2026-03-05.")
    reply = phone("reject warned dated")
    assert "rejected #1\n" in reply and "stent" in reply
    assert len(home.pending()) == 1


@pytest.mark.parametrize("words", ["1，2 不对，算了", "１、２，不对，算了", "1，2：不对，算了"])
def test_names_are_read_from_a_chinese_keyboard_and_the_reason_stays(home, phone, words):
    add(home, PORT, WISH)
    phone("list")
    assert "rejected #1-2\nReason: 不对，算了" in phone(f"reject {words}")


def test_a_write_that_does_not_fit_is_parked(home, phone):
    home.ceiling(30)
    add(home, PORT)
    phone("list")
    assert "parked #1" in phone("park 1")
    assert home.entries() == [RULE]
    assert phone("recall stock service").startswith("parked: ")


def test_a_write_replaces_the_entry_that_was_shown_beside_it(home, phone):
    home.write(RULE, PORT).run("drift"), home.run("drift", "accept", "--all")
    new = PORT.replace("8412", "9000")
    [write] = add(home, new)
    assert f"It contradicts MEMORY §2:\n│ {PORT}" in phone(f"replace {write}")
    assert home.entries() == [RULE, PORT]
    assert "replaced MEMORY §2 with #1" in phone("replace 1")
    assert home.entries() == [RULE, new]


def test_writes_are_rejected_by_their_kind_of_warning(home, phone):
    add(home, HISTORY, WISH)
    [command] = re.findall(r"/memtend (reject warned \w+)", phone("reject warned"))
    assert phone("reject warned nonsense").startswith("error: ")
    assert HISTORY[:30] in phone(command) and len(home.pending()) == 2
    assert "rejected #1\nReason: a log" in phone(f"{command} a log")
    assert len(home.pending()) == 1


def test_only_the_plan_that_was_sent_is_followed(home, phone):
    home.ceiling(60)
    add(home, WISH, PORT)
    assert "Read the plan first" in phone("follow")
    add(home, HISTORY)
    assert "the plan has changed" in phone("follow")
    assert "Read the plan first" in Phone(home, "telegram:2")("follow")
    assert len(home.pending()) == 3
    assert "approved #1\nparked #2" in phone("follow")
    assert (home.entries(), home.pending()) == ([RULE, WISH], [])
    phone("undo")
    assert (home.entries(), len(home.pending())) == ([RULE], 3)


def test_a_part_of_the_plan_can_be_followed_but_no_more_than_was_sent(home, phone):
    home.ceiling(60)
    add(home, WISH, PORT)
    assert WISH not in phone("advice park")
    assert "Read the plan first" in phone("follow approve")
    phone("advice")
    assert "nothing to reject" in phone("follow reject")
    assert "parked #2" in phone("follow park")
    assert len(home.pending()) == 1


def test_a_plan_is_not_followed_before_its_last_page(home, phone):
    home.ceiling(30)
    add(home, *(f"Shelf{n} holds{n} crate{n} with{n} label{n} and{n} lid{n}." for n in range(60)))
    first = phone("advice")
    assert first.endswith(MORE) and first.count("\nPark. ") == 1
    assert "/memtend next" in phone("follow")
    assert "approved" not in phone("approve 60")
    phone("next")
    assert phone.read("advice").count("\nPark. ") > 1
    assert "parked #1-60" in phone("follow")


def test_a_part_of_an_outside_change_is_decided_alone(home, phone):
    home.write(RULE, PORT, WISH)
    first, _ = re.findall(r"Part (\S+):", phone("drift"))
    assert "reverted" in phone(f"revert {first}")
    assert home.entries() == [RULE, WISH]
