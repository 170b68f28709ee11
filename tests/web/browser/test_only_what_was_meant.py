"""A press decides what its owner saw and aimed at, and nothing else."""

import pytest

from tests.harness import FACT, MIXED, RULE
from tests.web.browser.steps import PHONE, aim_at, button, choose, flush, posts_of, press

TEA, LUNCH = "Tea is at four.", "Lunch is early."
MOVED = "The wiki is at https://docs.example."
MINE = "The wiki is at https://mine.example."
PAST_A_DOUBLE_CLICK = 700


@pytest.fixture(autouse=True)
def _gated(home):
    home.write(FACT).gate()


@pytest.fixture(autouse=True)
def _stoppable_time(context):
    context.clock.install()


def stop_time(tab):
    """From now on the page's time moves only with `tab.clock.run_for`, however slow we are."""
    tab.clock.pause_at(tab.evaluate("Date.now()") / 1000 + 10)


def test_a_refused_edit_never_approves_the_original(visit, expect, panel, home):
    home.stage("memory", action="replace", old_text="wiki", content=MOVED)
    tab = visit(panel)
    press(tab, "e")
    tab.get_by_label("Your text").fill("[REDACTED SECRET]")
    expect(tab.get_by_text("holds the placeholder")).to_be_visible()
    home.write(f"{FACT} {RULE}")
    button(tab, "Show it as it is now").click()
    expect(tab.get_by_text("This has changed")).to_have_count(0)
    expect(tab.get_by_text("holds the placeholder")).to_be_visible()
    expect(button(tab, "Cancel")).to_be_enabled()
    expect(button(tab, "Approve with my text")).to_be_disabled()


def test_an_edit_waits_for_its_own_preview(visit, expect, panel, home):
    home.stage("memory", action="replace", old_text="wiki", content=MOVED)
    tab, held = visit(panel), []
    press(tab, "e")
    tab.get_by_label("Your text").fill(MINE)
    expect(tab.locator(".added")).to_contain_text(MINE)
    tab.route("**/api/change/preview*", lambda route: held.append(route))
    home.write(f"{FACT} {RULE}")
    button(tab, "Show it as it is now").click()
    expect(tab.locator(".added")).to_have_count(0)
    expect(button(tab, "Cancel")).to_be_enabled()
    expect(button(tab, "Approve with my text")).to_be_disabled()
    tab.keyboard.press("Control+Enter")
    held[0].continue_()
    button(tab, "Approve with my text").click()
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    assert home.entries() == [MINE]


def test_a_preview_that_got_no_answer_is_asked_for_again(visit, expect, panel, home, add):
    add(TEA)
    tab = visit(panel)
    press(tab, "e")
    expect(button(tab, "Approve with my text")).to_be_enabled()
    tab.route("**/api/change/preview*", lambda route: route.abort(), times=1)
    tab.get_by_label("Your text").fill(LUNCH)
    button(tab, "Approve with my text").click()
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    assert home.entries() == [FACT, LUNCH]


def test_typing_before_the_editor_has_loaded_decides_nothing(visit, panel, add):
    add(TEA)
    tab = visit(panel)
    tab.route("**/api/change/text*", lambda route: None)
    sent = posts_of(tab)
    press(tab, "e")
    tab.keyboard.type("a tea")
    flush(tab)
    assert sent == []


@pytest.fixture
def history(visit, panel, home, add):
    for text in (TEA, LUNCH, RULE):
        home.run("memory", "approve", add(text))
    return visit(panel, "history")


@pytest.mark.parametrize("pauses", [[200], [320], [300, 300, 300, 300]])
def test_a_burst_of_clicks_undoes_one_row(history, expect, home, pauses):
    tab, sent = history, posts_of(history)
    point = aim_at(button(tab, "Undo").nth(1))
    stop_time(tab)
    tab.mouse.click(*point)
    expect(tab.locator(".events li")).to_have_count(4)
    for pause in pauses:
        tab.clock.run_for(pause)
        tab.mouse.click(*point)
    flush(tab)
    assert (sent, home.entries()) == (["undo?"], [FACT, TEA, RULE])


def test_a_row_that_news_has_just_shifted_takes_no_click(history, expect, home, add):
    tab, sent = history, posts_of(history)
    point = aim_at(button(tab, "Undo").nth(1))
    stop_time(tab)
    home.run("memory", "approve", add(MOVED))
    expect(tab.locator(".events li")).to_have_count(4)
    tab.clock.run_for(200)
    tab.mouse.click(*point)
    flush(tab)
    assert sent == []
    tab.clock.run_for(PAST_A_DOUBLE_CLICK)
    button(tab, "Undo").first.click()
    expect(tab.get_by_role("status")).to_contain_text("Undone")


@pytest.mark.parametrize("pause", [150, 450])
def test_two_taps_on_edit_open_the_editor(visit, expect, panel, home, add, pause):
    add(TEA)
    tab = visit(panel, size=PHONE)
    tab.locator("a.row").click()
    point, sent = aim_at(button(tab, "Edit")), posts_of(tab)
    stop_time(tab)
    tab.touchscreen.tap(*point)
    save = button(tab, "Approve with my text")
    expect(save).to_be_enabled()
    box = save.bounding_box()
    assert box["x"] < point[0] < box["x"] + box["width"]
    tab.clock.run_for(pause)
    tab.touchscreen.tap(*point)
    flush(tab)
    assert (sent, home.entries()) == (["change/preview?"], [FACT])
    tab.clock.run_for(PAST_A_DOUBLE_CLICK)
    tab.touchscreen.tap(*point)
    expect(tab.get_by_role("status")).to_contain_text("Approved")


@pytest.mark.parametrize(
    ("page", "name", "then"),
    [
        ("settings", "Kill switch", "[aria-label='Kill switch'][aria-checked=true]"),
        ("skills?name=job", "Pin", "button:text-is('Unpin')"),
    ],
)
def test_a_double_click_does_not_take_itself_back(visit, panel, home, page, name, then):
    home.skill("job", "Go.")
    tab = visit(panel, page)
    point = aim_at(button(tab, name).or_(tab.get_by_role("switch", name=name)))
    sent = posts_of(tab)
    stop_time(tab)
    tab.mouse.click(*point)
    tab.locator(then).wait_for()
    tab.clock.run_for(250)
    tab.mouse.click(*point)
    flush(tab)
    assert len(sent) == 1


def test_the_losses_of_a_rewrite_are_named_before_and_after(visit, expect, panel, home):
    home.write(RULE, MIXED).propose()
    tab, held = visit(panel, "memory"), []
    choose(tab, "MEMORY §2", "Rewrite")
    tab.route("**/api/trim/preview*", lambda route: held.append(route))
    with tab.expect_request(lambda sent: "Metrics are up" in (sent.post_data or "")):
        tab.get_by_label("New text for MEMORY §2").fill("Metrics are up.")
    expect(button(tab, "Apply 1 choice")).to_be_disabled()
    tab.route("**/api/trim/preview*", lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(tab.locator(".losses .note")).to_contain_text("loses: http://stats.example:9090")
    expect(tab.locator(".actions")).to_contain_text("MEMORY §2")
    button(tab, "Apply 1 choice").click()
    expect(tab.locator(".checks .warn")).to_contain_text("§2 lost: http://stats.example:9090")
    expect(tab.locator(".outcome")).not_to_contain_text("all hold")
    assert home.entries() == [RULE, "Metrics are up."]
