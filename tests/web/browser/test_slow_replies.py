"""Deciding while the server is slow, or its reply is lost."""

import pytest

from tests.harness import FACT, RULE
from tests.web.browser.steps import PHONE, button, flush, hold, posts_of, press, settle

TEA = "Tea is at four."
MOVED = "The wiki is at https://docs.example."


@pytest.fixture(autouse=True)
def _gated(home):
    home.write(FACT).gate()


@pytest.fixture
def reading(context, visit, panel):
    """Open a write, and wait until the next has been read ahead."""

    def open_write(record_id, kind="memory"):
        with context.expect_event("requestfinished", lambda sent: "as-listed" in sent.url):
            tab = visit(panel, f"inbox?kind={kind}&id={record_id}")
        settle(tab)
        return tab

    return open_write


def test_the_next_item_is_shown_before_the_reply_and_decided_before_the_list(
    reading, expect, home, add
):
    first, _ = add(TEA), add(RULE)
    tab = reading(first)
    tab.set_viewport_size(PHONE)
    hold(tab, "inbox"), hold(tab, "change")
    held, sent = hold(tab, "change/approve"), posts_of(tab)
    button(tab, "Approve").tap()
    expect(tab.locator(".diff")).to_contain_text(RULE)
    tab.wait_for_timeout(600)  # past the time for which a new item takes no press anyway
    expect(button(tab, "Approve")).to_be_disabled()
    tab.keyboard.press("a")
    flush(tab)
    assert len(sent) == 1
    held[0].continue_()
    with tab.expect_request("**/api/change/approve*"):
        button(tab, "Approve").tap()
    flush(tab)
    held[1].continue_()
    expect(tab.locator("a.row")).to_have_count(0)
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    assert home.entries() == [FACT, TEA, RULE]


def test_a_write_that_the_last_answer_touched_is_looked_at_again(reading, expect, home):
    home.skill("job", "Go. Wait.")
    home.run("drift"), home.run("drift", "accept", "job")
    first, _ = (
        home.stage("skills", action="patch", name="job", old_string=old, new_string=new)
        for old, new in (("Go.", "Run."), ("Wait.", "Stop."))
    )
    tab = reading(first, "skills")
    press(tab, "a")
    expect(tab.locator(".added")).to_contain_text("Run. Stop.")
    press(tab, "a")
    expect(tab.locator(".card")).to_have_count(0)
    assert home.pending("skills") == []


def test_a_refused_answer_brings_its_item_back(reading, expect, home, add):
    first = home.stage("memory", action="replace", old_text="wiki", content=MOVED)
    add(TEA)
    tab = reading(first)
    held = hold(tab, "change/approve")
    press(tab, "a")
    expect(tab.locator(".diff")).to_contain_text(TEA)
    home.write(f"{FACT} {RULE}")
    held[0].continue_()
    expect(tab.get_by_text("Nothing was changed")).to_be_visible()
    expect(tab.locator(".removed")).to_contain_text(RULE)
    expect(tab.locator("a.row[aria-current]")).to_contain_text(MOVED)


def test_an_undo_opens_its_item_and_no_key_decides_another_meanwhile(reading, expect, home, add):
    first, _ = add(TEA), add(RULE)
    tab = reading(first)
    press(tab, "a")
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    held, sent = hold(tab, "undo"), posts_of(tab)
    press(tab, "u")
    press(tab, "a")
    flush(tab)
    held[0].continue_()
    expect(tab.locator(".diff")).to_contain_text(TEA)
    assert (sent, home.entries()) == (["undo?"], [FACT])


def test_an_approval_whose_reply_is_lost_is_reported_as_ones_own(visit, expect, panel, home, add):
    add(TEA)
    tab = visit(panel)
    tab.route("**/api/change/approve*", lambda route: (route.fetch(), route.abort()))
    press(tab, "a")
    expect(tab.get_by_role("status")).to_contain_text("Approved a write to MEMORY.md")
    button(tab, "Undo").click()
    expect(button(tab, "Approve")).to_be_enabled()
    assert home.entries() == [FACT]
