"""Groups, advice, and the answers beside yes and no."""

import pytest

from tests.harness import FACT, RULE
from tests.models.server import held_command
from tests.web.browser.steps import PHONE, aim_at, button, flush, pick, posts_of, press, settle

RIVALS = [f"The staging database listens on port {port}." for port in (5432, 5433, 5434)]
LOGS = ["Yesterday I fixed the flaky login spec.", "Today I restarted the exporter twice."]
PASSPORT = "The passport expires in March 2031."


@pytest.fixture(autouse=True)
def _gated(home):
    home.write(FACT).gate()


def test_a_group_is_one_row_and_another_winner_can_be_taken(visit, expect, panel, home, add):
    for text in RIVALS:
        add(text)
    tab = visit(panel, size=PHONE)
    expect(tab.locator("a.row")).to_have_count(1)
    pick(tab, "×3")
    expect(tab.locator(".member")).to_have_count(2)
    tab.locator(".member", has_text="5433").get_by_role("link").tap()
    expect(tab.locator(".added")).to_contain_text("5433")
    button(tab, "Approve").tap()
    expect(tab.get_by_text("Nothing waits")).to_be_visible()
    assert home.entries() == [FACT, RIVALS[1]]
    button(tab, "Undo").tap()
    expect(tab.locator(".member")).to_have_count(2)
    assert (home.entries(), len(home.pending())) == ([FACT], 3)


def test_a_write_that_has_no_room_is_parked_by_a_double_tap_and_no_other(
    visit, expect, panel, home, add
):
    home.ceiling(len(FACT) + 5)
    add(PASSPORT), add("The boiler is serviced in October.")
    tab = visit(panel, size=PHONE)
    pick(tab, "passport")
    expect(tab.locator(".advice")).to_contain_text("Advice: park")
    expect(button(tab, "Approve")).to_have_count(0)
    point, sent = aim_at(button(tab, "Park")), posts_of(tab)
    tab.touchscreen.tap(*point)
    tab.touchscreen.tap(*point)
    expect(tab.get_by_role("status")).to_contain_text("Parked")
    flush(tab)
    assert (len(sent), len(home.pending()), home.entries()) == (1, 1, [FACT])


def test_a_write_takes_the_place_of_the_entry_that_it_contradicts(visit, expect, panel, home, add):
    home.write(FACT, RIVALS[0]).run("drift")
    home.run("drift", "accept", "MEMORY")
    add(RIVALS[1])
    tab = visit(panel)
    expect(tab.locator(".stored")).to_contain_text(RIVALS[0])
    expect(tab.locator(".added")).to_contain_text(RIVALS[1])
    press(tab, "x")
    expect(tab.get_by_role("status")).to_contain_text("in the place of MEMORY §2")
    assert home.entries() == [FACT, RIVALS[1]]


def test_the_advice_shows_what_will_fit_and_is_followed_as_one(visit, expect, panel, home, add):
    home.ceiling(size := len(f"{FACT}\n§\n{RULE}"))
    add(PASSPORT), add(RULE), add(LOGS[0])
    tab = visit(panel)
    tab.get_by_role("link", name="See the advice: approve 1, park 1, reject 1").click()
    expect(tab.locator(".gauge").first).to_contain_text(f"{len(FACT)} → {size} of {size}")
    expect(tab.locator(".group", has_text="To park")).to_contain_text(PASSPORT)
    press(tab, "a")
    expect(tab.get_by_text("Nothing waits")).to_be_visible()
    assert home.entries() == [FACT, RULE]
    [decision] = panel.get("decisions").data["decisions"]
    assert decision["title"] == "Answered 3 writes: 1 approved, 1 parked, 1 rejected"
    press(tab, "u")
    expect(tab.locator("a.row")).to_have_count(3)


def test_writes_are_rejected_by_their_warning(visit, expect, panel, home, add):
    add(RULE), *map(add, LOGS)
    tab = visit(panel)
    tab.get_by_role("group", name="Warnings").get_by_role("button").first.click()
    expect(tab.locator("a.row")).to_have_count(2)
    button(tab, "Reject the 2 with this warning").click()
    expect(tab.get_by_role("status")).to_contain_text("Rejected 2 writes")
    assert len(home.pending()) == 1


def test_nothing_ticked_cannot_be_approved(visit, expect, panel, add):
    add(RULE), add(PASSPORT)
    tab = visit(panel, "inbox?kind=clean&id=all")
    settle(tab)
    tab.get_by_role("checkbox").first.uncheck()
    tab.get_by_role("checkbox").last.uncheck()
    expect(button(tab, "Approve the ticked")).to_be_disabled()


def test_the_model_is_asked_for_advice_and_decides_nothing(
    visit, expect, panel, home, add, tmp_path
):
    add(RULE), add(PASSPORT)
    with held_command(home, tmp_path / "release"):
        tab = visit(panel, "inbox?kind=plan&id=all")
        button(tab, "Ask the model for advice").click()
        expect(tab.locator(".working")).to_contain_text("Asking the model")
    expect(tab.get_by_role("status")).to_contain_text("of 2 writes")
    assert len(home.pending()) == 2


def test_two_entries_that_were_edited_on_disk_are_settled_apart(visit, expect, panel, home):
    home.write(RULE, FACT, PASSPORT)
    tab = visit(panel)
    button(tab.locator(".card li", has_text=RULE), "Revert this").click()
    expect(tab.locator(".card")).not_to_contain_text(RULE)
    button(tab, "Accept").click()
    expect(tab.get_by_text("Nothing waits")).to_be_visible()
    assert home.entries() == [FACT, PASSPORT]


def test_a_contradiction_is_settled_for_the_older_record(visit, expect, sample):
    tab = visit(sample)
    tab.get_by_role("button", name="Contradictions").click()
    expect(tab.locator(".record")).to_have_count(2)
    newer = tab.locator(".fold a").first.text_content()
    button(tab, "Keep the older").click()
    expect(tab.get_by_role("status")).to_contain_text(f"Archived {newer}")
    assert sample.get("decisions", limit=1).data["decisions"][0]["title"].startswith("Settled")
