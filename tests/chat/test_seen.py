"""Only what was really sent counts as seen, and each sender keeps their own place."""

import json
import re

from memtend.cli import chat
from memtend.client import Client
from tests.chat.conftest import MORE, Phone
from tests.harness import HISTORY, RULE, SCRATCH, TOKEN, skill_text

LONG = "\n".join(f"Step {n}: turn the dial to mark {n}." for n in range(200))


def stage_many(home, count=40):
    """Writes that share no word, so that none is grouped with another."""

    def word(n, part):
        return "".join(
            "bdfgklmnprstvz"[(n * 7 + part) ** at % 14] + "aeiou"[(n + at) % 5] for at in (1, 2, 3)
        )

    texts = [f"{word(n, 1).title()}{n} {word(n, 2)}{n} {word(n, 3)}{n}." for n in range(count)]
    return [home.stage("memory", action="add", content=text) for text in texts], texts


def numbers_in(page):
    return [int(number) for number in re.findall(r"(?m)^#(\d+) ", page)]


def test_a_write_on_a_later_page_is_shown_before_it_is_approved(home, phone):
    _, texts = stage_many(home)
    last_sent = numbers_in(phone("list"))[-1]
    assert last_sent < 39
    reply = phone(f"approve {last_sent}-{last_sent + 1} 40")
    assert f"approved #{last_sent}\n" in reply and f"+{texts[39]}" in reply
    assert home.entries() == [RULE, texts[last_sent - 1]]
    assert "approved #40" in phone("approve 40")


def test_numbers_stay_put_and_none_is_skipped_when_the_queue_changes(home, phone):
    ids, _ = stage_many(home)
    listed = numbers_in(phone("list"))
    phone("reject 1-3"), home.run("reject", ids[29])
    home.stage("memory", action="add", content="Tea is at four.")
    phone("diff 4"), phone("status")
    listed += numbers_in(phone.read("next"))
    assert listed == [n for n in range(1, 42) if n != 30]
    assert "no more" in phone("next")


def test_a_long_diff_must_be_read_to_its_end(home, phone):
    write = home.stage("skills", action="create", name="dial", content=skill_text("dial", LONG))
    assert phone(f"diff {write}").endswith(MORE)
    assert "/memtend next" in phone(f"approve {write}")
    assert home.pending("skills")
    assert "mark 199." in phone.read("next")
    assert "approved" in phone(f"approve {write}")


def test_a_range_does_not_approve_what_was_only_summed_up(home, phone):
    home.stage("skills", action="create", name="dial", content=skill_text("dial", LONG))
    home.stage("memory", action="add", content="Tea is at four.")
    assert "mark 5." not in phone("list")
    assert "approved #1\n" in phone("approve 1-2")
    assert home.pending("skills")


def test_a_write_that_changed_since_it_was_sent_is_sent_again(home, phone):
    home.write("The port is 80.")
    home.stage("memory", action="replace", old_text="port", content="The port is 81.")
    assert "-The port is 80.\n+The port is 81." in phone("list")
    home.write("The port is 80, and must never change.")
    home.run("diff", home.pending()[0]["id"])  # someone else has read it
    write = home.pending()[0]["id"]
    assert "must never change" in phone(f"approve {write}")
    assert home.pending()
    assert "approved" in phone(f"approve {write}")


def test_a_long_outside_change_is_unseen_everywhere_until_its_last_page(home, phone):
    home.write(RULE, LONG)
    assert phone("accept MEMORY").endswith(MORE)
    assert "/memtend next" in phone("accept MEMORY")
    assert "/memtend next" in phone("reject MEMORY")
    assert home.run("drift", "accept", "MEMORY").code == "ERR_STALE"
    phone.read("next")
    assert "accepted MEMORY" in phone("accept memory")


def test_a_trim_comes_changes_first_and_each_entry_whole(home, phone):
    _, texts = stage_many(home, 70)
    home.write(*texts, SCRATCH)
    pages = phone.pages("trim")
    assert f"-{SCRATCH}" in pages[0] and "/memtend apply MEMORY §71" in pages[0]
    assert len(pages) > 1 and all(text in "".join(pages) for text in texts)


def test_a_trims_entry_on_a_later_page_is_shown_before_it_is_answered(home, phone):
    logs = [f"Yesterday I fixed bug {n} in the importer." for n in range(20)]
    home.write(RULE, *logs)
    assert "MEMORY §21 " not in phone("trim")
    assert logs[19] in phone("apply MEMORY §2 §21")
    assert len(home.entries()) == 21
    assert "applied MEMORY §21" in phone("apply MEMORY §2 §21")


def test_each_sender_has_their_own_place_whatever_their_display_name(home, phone):
    stage_many(home)
    first = numbers_in(phone("list"))
    other = Phone(home, "telegram:2")
    assert "no more" in other("next")
    assert "approved" not in other("approve 1-2")
    assert numbers_in(Phone(home, "telegram:1 (Ada)")("next"))[0] == first[-1] + 1


def test_the_place_is_versioned_holds_no_text_and_may_be_lost(home, phone):
    _, texts = stage_many(home)
    home.stage("memory", action="add", content=f"The token is {TOKEN}.")
    phone("list")
    [path] = home.path.glob("memtend/chat/*.json")
    kept = path.read_text()
    assert json.loads(kept)["format"] == 1
    assert not any(text in kept for text in (TOKEN, "telegram", *texts))
    path.write_text("{")
    assert "no more" in phone("next")


def test_slow_work_is_unseen_until_its_result_is_asked_for(home, phone):
    home.write(RULE, HISTORY)
    assert [chat.slow_verb(words) for words in ("Trim", "trim rules", "skills heal a", "list")] == [
        *("trim", None, "skills heal", None)
    ]
    chat.work(Client(home.path), "trim", phone.sender)
    assert (
        not (home.path / "memtend/sightings.json").exists()
        or "trim" not in (home.path / "memtend/sightings.json").read_text()
    )
    assert HISTORY in phone("result")
    assert "No result" in phone("result")


def test_an_older_plugin_pages_the_proposal_that_it_asked_for_unsigned(home, phone):
    _, texts = stage_many(home, 70)
    home.write(*texts, SCRATCH)
    chat.work(Client(home.path), "trim", None)
    assert Phone(home, None)("proposal").endswith(MORE)

    def send(words):
        return chat.reply(Client(home.path), words, "telegram:1", is_old_plugin=True)

    assert "· KEEP" in send("next")
    assert "applied" in send("apply MEMORY §71")
