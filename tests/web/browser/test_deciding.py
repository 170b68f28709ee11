"""The inbox."""

import pytest

from tests.harness import FACT, RULE, skill_text
from tests.web.browser.steps import PHONE, button, pick, press, settle

TEA = "Tea is at four."
MOVED = "The wiki is at https://docs.example."


@pytest.fixture(autouse=True)
def _gated(home):
    home.write(FACT).gate()


def test_a_queue_is_reviewed_by_keyboard_alone(visit, expect, panel, home, add):
    home.stage("memory", action="replace", old_text="wiki", content=MOVED)
    add(TEA), add(RULE)
    tab = visit(panel)
    diff, toast = tab.locator(".diff"), tab.get_by_role("status")
    expect(tab.locator("del")).to_have_text("wiki")
    expect(tab.locator("ins")).to_have_text("docs")
    expect(tab.locator(".card")).to_contain_text("Drops facts")
    expect(tab.locator(".card-head")).to_contain_text("from the agent")
    assert "token" not in tab.url

    press(tab, "j")
    expect(diff).to_contain_text(TEA)
    press(tab, "r")
    tab.keyboard.type("a passing remark\n")
    expect(diff).to_contain_text(RULE)
    assert home.run("log").data["events"][0]["reason"] == "a passing remark"

    press(tab, "a")
    expect(toast).to_contain_text("Approved")
    assert home.entries() == [FACT, RULE]
    press(tab, "u")
    expect(toast).to_contain_text("Undone")
    expect(tab.locator("a.row")).to_have_count(2)
    expect(diff).to_contain_text(RULE)
    assert home.entries() == [FACT]

    press(tab, "k")
    expect(diff).to_contain_text(MOVED)
    press(tab, "e")
    tab.get_by_label("Your text").fill(f"{FACT} Log in first.")
    expect(tab.locator("ins")).to_contain_text("Log in first")
    expect(button(tab, "Approve with my text")).to_be_enabled()
    tab.keyboard.press("Control+Enter")
    expect(toast).to_contain_text("Approved")
    assert home.entries() == [f"{FACT} Log in first."]


def test_new_writes_appear_in_every_tab_and_in_its_title(visit, expect, panel, home, add):
    tabs = [visit(panel) for _ in range(7)]  # more than a browser has connections
    expect(tabs[-1].get_by_text("Nothing waits")).to_be_visible()
    record_id = add(TEA)
    for tab in tabs:
        expect(tab).to_have_title("(1) Inbox · memtend")
    tabs[0].close()
    tabs[-1].reload()
    expect(tabs[-1].locator(".diff")).to_contain_text(TEA)
    home.run("memory", "reject", record_id)
    expect(tabs[-1]).to_have_title("Inbox · memtend")
    expect(tabs[-1].get_by_text("This no longer waits")).to_be_visible()


def test_of_two_racing_tabs_one_decides_and_the_other_is_told(visit, expect, panel, home, add):
    add(TEA), add(RULE)
    tabs, sent = [visit(panel), visit(panel)], []
    for tab in tabs:
        tab.route("**/api/change/approve*", lambda route: sent.append(route))
        button(tab, "Approve").click()
    while len(sent) < 2:
        tabs[0].wait_for_timeout(20)
    for route in sent:
        route.continue_()
    for tab in tabs:
        expect(tab.get_by_text("Approved:").or_(tab.get_by_text("no longer waits"))).to_be_visible()
    [loser] = [tab for tab in tabs if tab.get_by_text("no longer waits").count()]
    expect(button(loser, "Approve")).to_have_count(0)
    assert (home.entries(), len(home.pending())) == ([FACT, TEA], 1)


def test_a_diff_is_never_swapped_unasked_and_a_stale_one_is_refused(visit, expect, panel, home):
    home.stage("memory", action="replace", old_text="wiki", content=MOVED)
    tab = visit(panel)
    expect(tab.locator(".removed")).to_contain_text(FACT)
    home.write(f"{FACT} {RULE}")
    expect(tab.get_by_text("This has changed since you opened it")).to_be_visible()
    expect(tab.locator(".diff")).not_to_contain_text(RULE)
    button(tab, "Approve").click()
    expect(tab.get_by_text("Nothing was changed")).to_be_visible()
    expect(tab.locator(".removed")).to_contain_text(RULE)
    assert home.entries() == [f"{FACT} {RULE}"]
    button(tab, "Approve").click()
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    assert home.entries() == [MOVED]


def test_a_held_key_decides_one_item(visit, expect, panel, home, add):
    add(TEA), add(RULE)
    tab = visit(panel)
    expect(button(tab, "Approve")).to_be_enabled()
    tab.keyboard.down("a")
    expect(tab.locator(".diff")).to_contain_text(RULE)
    settle(tab)
    sent = []
    tab.on("request", lambda request: sent.append(request.method))
    tab.keyboard.down("a")
    press(tab, "6")
    expect(tab.get_by_role("switch").first).to_be_visible()
    assert "POST" not in sent and home.entries() == [FACT, TEA]


def test_writes_are_cleared_in_bulk(visit, expect, panel, home, add):
    add(TEA), add(RULE), add("Lunch is early.")
    for gone in ("one", "two"):
        home.stage("memory", action="remove", old_text=f"no such entry {gone}")
    tab = visit(panel)
    button(tab, "Reject the 2 that no longer apply").click()
    tab.get_by_role("link", name="Read the 3 without a warning").click()
    tab.get_by_role("checkbox").last.uncheck()
    button(tab, "Approve the ticked").click()
    expect(tab.locator("a.row")).to_have_count(1)
    assert home.entries() == [FACT, RULE, TEA]  # a rule gets its room first
    button(tab, "Undo").click()
    expect(tab.locator("a.row")).to_have_count(3)
    assert home.entries() == [FACT]


def test_drift_is_reverted_on_a_phone(visit, expect, panel, home):
    home.write(FACT, TEA)
    tab = visit(panel, "memory", size=PHONE)
    tab.get_by_role("link", name="Accept or revert").click()
    tab.locator(".back").click()
    pick(tab, "Outside changes")
    expect(tab.locator(".list")).to_be_hidden()
    button(tab, "Revert").click()
    expect(tab.get_by_text("Nothing waits")).to_be_visible()
    assert home.entries() == [FACT]


def test_a_lost_server_and_a_wrong_token_are_explained(visit, expect, serve, panel, home):
    tab = visit(panel)
    expect(tab.get_by_text("Nothing waits")).to_be_visible()
    panel.stop(wait=True)
    expect(tab.get_by_text("Not connected")).to_be_visible()
    serve(home.profile, port=int(panel.host.partition(":")[2]))
    expect(tab.get_by_text("The server has a new token")).to_be_visible()
    tab.reload()
    expect(tab.get_by_text("This panel is locked")).to_be_visible()


def test_a_batch_is_one_card_and_a_foreign_record_is_only_shown(visit, expect, panel, home):
    home.stage("memory", action="merge", into="<b>tea</b>")
    files = [
        {"action": "create", "name": name, "content": skill_text(name, "Go.")} for name in "ab"
    ]
    home.stage("skills", action="batch", operations=files)
    tab = visit(panel)
    expect(tab.locator(".card-head")).to_contain_text("A record of a newer Hermes")
    expect(tab.locator(".card")).to_contain_text('"into": "<b>tea</b>"')
    expect(button(tab, "Approve")).to_have_count(0)
    pick(tab, "create a")
    expect(tab.locator(".card-head")).to_contain_text("Change the skills a, b")
    press(tab, "a")
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    assert len(list(home.path.glob("skills/*/SKILL.md"))) == 2
