import json

import pytest

from memtend.client import Client
from tests.models.server import held_command
from tests.web.browser.steps import PHONE, button, go, pick, press, settle
from tests.web.browser.test_every_view import OVERFLOWS, VIOLATIONS
from tests.web.untidy import ABSORBED, ERROR, HEIR, OWN_COMMAND, days_ago, plant_untidy


@pytest.fixture(autouse=True)
def untidy(home):
    plant_untidy(home)


def toast(tab):
    return tab.locator("#toast")


def test_findings_show_in_the_list_and_a_repair_clears_one(visit, expect, panel):
    tab = visit(panel, "skills")
    detail, row = (
        tab.get_by_role("region", name="Detail"),
        tab.locator("a.row", has_text="Log rain"),
    )
    expect(row).to_contain_text("2 findings")
    tab.get_by_role("button", name="Findings").click()
    expect(tab.locator("a.row", has_text=HEIR)).to_have_count(0)
    pick(tab, "Check and tidy")
    expect(detail.locator(".finding").first).to_contain_text("send-invoicesnot in the library")
    expect(button(tab, "Tidy with the model")).to_be_disabled()
    pick(tab, "gauge-log")
    expect(detail.locator(".finding", has_text="tidy mends this")).to_contain_text("Notes")
    button(tab, "Tidy this skill").click()
    expect(tab.get_by_role("heading", name="Repair gauge-log")).to_be_visible()
    expect(button(tab, "Edit")).to_have_count(0)
    go(tab, "Skills")
    detail.get_by_role("link", name="Repair gauge-log").click()
    expect(tab.get_by_role("heading", name="Repair gauge-log")).to_be_visible()
    press(tab, "a")
    expect(toast(tab)).to_contain_text("Approved: repair gauge-log")
    go(tab, "Skills")
    expect(row).to_contain_text("1 finding")


def test_a_pair_is_merged_in_the_owners_words_and_undone(visit, expect, panel, home):
    tab = visit(panel, f"skills?name={ABSORBED}")
    expect(tab.locator(".points li")).to_contain_text(["The job morning", "MEMORY §1"])
    button(tab, "Merge…").click()
    tab.get_by_role("radio", name=HEIR).check()
    button(tab, "Join by rules").click()
    expect(tab.get_by_role("heading", name=f"Merge {ABSORBED} into {HEIR}")).to_be_visible()
    expect(tab.locator(".note b")).to_contain_text(["The skills disagree", "To mend by hand"])
    expect(tab.locator("figcaption", has_text=ABSORBED)).to_contain_text("archived")
    press(tab, "e")
    area = tab.get_by_label("Your text")
    area.fill(area.input_value().replace(OWN_COMMAND, "true"))
    expect(tab.locator(".note").first).to_contain_text(OWN_COMMAND)
    button(tab, "Approve with my text").click()
    expect(toast(tab)).to_contain_text("Mend by hand")
    assert home.show(ABSORBED)["state"] == "archived"
    go(tab, "History")
    expect(tab.locator(".events summary")).to_contain_text(f"Approved a tidying of {HEIR} edited")
    expect(tab.locator(".events summary")).to_contain_text(f"Added: For the well, use the {HEIR}")
    press(tab, "u")
    expect(toast(tab)).to_contain_text("Undone.")
    assert home.show(ABSORBED)["state"] == "active"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_first_what_is_lost(visit, expect, panel, home, scheme):
    from axe_playwright_python.sync_playwright import Axe

    text = "Wait 30 seconds, and run `pumpctl reset`.\n"
    Client(home.path).skills.merge([ABSORBED], HEIR, text=text)
    tab = visit(panel, size=PHONE)
    tab.evaluate(Axe().axe_script)
    tab.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    pick(tab, "Merge")
    headings = tab.locator(".note b")
    expect(headings).to_contain_text(["Lost", "The skills disagree", "To mend by hand", "Added"])
    expect(headings.first).to_be_in_viewport()
    assert not (tab.evaluate(OVERFLOWS) or tab.evaluate(VIOLATIONS))
    go(tab, "Skills")
    pick(tab, "Check and tidy")
    button(tab, "Merge…").click()
    expect(tab.get_by_role("radio").first).to_be_focused()
    assert not (tab.evaluate(OVERFLOWS) or tab.evaluate(VIOLATIONS))


def test_a_merge_whose_skill_changes_can_only_be_rejected(visit, expect, panel, home):
    skills = Client(home.path).skills
    skills.merge([ABSORBED], HEIR)
    skills.tidy(["gauge-log"])
    tab = visit(panel)
    settle(tab)
    for name in (HEIR, "gauge-log"):
        home.skill(name, "Call the plumber.\n")
    button(tab, "Show it as it is now").click()
    expect(tab.locator(".card")).to_contain_text(f"It no longer applies. {HEIR} has changed")
    expect(button(tab, "Approve")).to_have_count(0)
    button(tab, "Reject the 2 that no longer apply").click()
    expect(toast(tab)).to_contain_text("Rejected 2 changes")
    expect(tab.get_by_role("button", name="Tidying")).to_have_count(0)


def test_a_slimming_folds_what_moves_and_a_retirement_names_what_goes(visit, expect, panel, home):
    def part(number, lines):
        return f"## Part {number}\n\n" + "".join(
            f"Note {number}.{n} is so.\n" for n in range(lines)
        )

    sizes = [5, 400, 20, 20, 400, 20, 400]
    home.skill("handbook", "\n".join(part(*one) for one in enumerate(sizes)), "The handbook.")
    home.put("skills/.usage.json", json.dumps({"tides": {"created_at": days_ago(200)}}))
    tab = visit(panel, "skills?view=check")
    button(tab, "Tidy by rules").click()
    expect(toast(tab)).to_contain_text("Proposed 3 changes")
    tab.get_by_role("link", name="Slim handbook").click()
    expect(tab.locator(".line.gap", has_text="moved word for word").nth(1)).to_be_visible()
    expect(tab.locator(".line", has_text="@ -")).to_have_count(0)
    pick(tab, "archive tides")
    expect(tab.locator("figcaption")).to_have_text("skills/tides/SKILL.mdarchived")


def test_a_plain_skill_shows_its_error_and_is_handed_over(visit, expect, panel, home):
    home.run("config", "set", "memtend.heal_model", "command:true")
    tab = visit(panel, "skills?name=tides")
    expect(tab.locator(".note.bad")).to_contain_text(["Its last 2 uses failed"])
    expect(tab.locator(".note.bad")).to_contain_text(ERROR)
    expect(button(tab, "Heal")).to_have_count(0)  # only the counters know of it
    button(tab, "Hand it over to ageing").click()
    expect(tab.locator(".facts").first).to_contain_text("Stale in 27 days")
    button(tab, "Take it back").click()
    words = ["Turned off ageing for tides", "Turned on ageing for tides"]
    expect(tab.locator(".events summary")).to_contain_text(words)
    Client(home.path).skills.report("tides", "The table has moved.")
    expect(tab.locator(".note.bad")).to_contain_text("The table has moved.")
    expect(tab.locator(".card")).to_contain_text("to command:true")
    button(tab, "Heal").click()
    expect(toast(tab)).to_contain_text("The command true did not answer")


def test_the_page_says_that_the_model_tidies_also_after_a_reload(
    visit, expect, panel, home, tmp_path
):
    with held_command(home, tmp_path / "release"):
        tab = visit(panel, "skills?view=check")
        working = tab.get_by_text("A tidy is at work")
        expect(tab.locator(".card")).to_contain_text("without their credentials, to command:sh")
        button(tab, "Tidy with the model").click()
        expect(working).to_be_visible()
        tab.reload()
        expect(working).to_be_visible()
    expect(tab.get_by_role("link", name="Repair gauge-log")).to_be_visible()
    expect(working).to_have_count(0)
