"""What the page says follows the files, and what was typed follows the reader."""

import pytest

from memtend.corpus.compose import NewMemory, article_of
from memtend.corpus.writing import init, write
from tests.harness import FACT, MIXED, RULE, SCRATCH, TOKEN
from tests.web.browser.steps import PHONE, button, choose, entry, go, pick, press

TEA, LUNCH = "Tea is at four.", "Lunch is early."
BROKEN_HEADINGS = """() => [...document.querySelectorAll("h1, h2")]
    .filter(one => !one.textContent.includes(" "))
    .filter(one => one.clientHeight > 2 * parseFloat(getComputedStyle(one).fontSize))
    .map(one => one.textContent)"""


@pytest.fixture(autouse=True)
def _gated(home):
    home.write(FACT).gate()


def test_a_full_file_of_plain_rules_names_its_shortfall_and_can_be_cut_by_hand(
    visit, expect, panel, home
):
    rules = [RULE, "Always answer in English.", "Ask before deleting a branch."]
    home.write(*rules).ceiling(88)
    tab = visit(panel, "memory", size=PHONE)
    button(tab, "Propose a trim").tap()
    expect(tab.locator(".trim")).to_contain_text("room is short")
    button(entry(tab, "English"), "Remove").tap()
    expect(tab.locator(".trim")).not_to_contain_text("room is short")
    button(entry(tab, RULE), "Rewrite").tap()
    expect(tab.get_by_label("Your text for MEMORY §1")).to_be_in_viewport()
    tab.keyboard.type(" Ever.")
    button(tab, "Save").tap()
    expect(tab.get_by_role("status")).to_contain_text("Rewrote MEMORY §1")
    assert home.entries() == [f"{RULE} Ever.", rules[2]]


def test_an_entry_is_pinned_and_parked_and_recall_says_where_it_is(visit, expect, panel, home):
    tab = visit(panel, "memory")
    button(tab, "Pin").click()
    expect(entry(tab, FACT).locator(".tag")).to_have_text("pinned")
    button(tab, "Unpin").click()
    button(tab, "Pin").wait_for()
    button(tab, "Park").click()
    expect(tab.locator(".entry")).to_have_count(0)
    tab.get_by_role("searchbox").fill("wiki")
    expect(tab.locator(".aside .tag")).to_have_text(["parked"])
    button(tab, "Undo").click()
    expect(tab.locator(".aside .tag")).to_have_text(["in memory"])
    assert home.entries() == [FACT]


def test_a_trims_result_goes_with_its_undo_and_a_keep_can_be_lifted(visit, expect, panel, home):
    home.write(RULE, SCRATCH, MIXED).propose()
    tab = visit(panel, "memory")
    press(tab, "s")
    choose(tab, "MEMORY §3", "Keep")
    press(tab, "a")
    expect(tab.locator(".outcome")).to_contain_text("1 edit applied, 1 kept")
    expect(entry(tab, MIXED).get_by_text("kept")).to_be_visible()
    press(tab, "u")
    expect(tab.locator(".outcome")).to_have_count(0)
    expect(entry(tab, MIXED).get_by_text("kept")).to_have_count(0)
    choose(tab, "MEMORY §3", "Keep")
    button(tab, "Apply 1 choice").click()
    button(tab, "Lift the keep").click()
    expect(tab.get_by_role("radiogroup", name="MEMORY §3")).to_be_visible()


def test_drafts_outlive_another_item_and_another_page(visit, expect, panel, home, add):
    add(TEA), add(LUNCH)
    home.write(FACT, MIXED).propose()
    tab = visit(panel, "memory")
    choose(tab, "MEMORY §2", "Rewrite")
    tab.get_by_label("New text for MEMORY §2").fill("Metrics are up.")
    button(entry(tab, FACT), "Rewrite").click()
    tab.get_by_label("Your text for MEMORY §1").fill("The wiki is gone.")
    go(tab, "Inbox")
    pick(tab, TEA)
    press(tab, "e")
    tab.get_by_label("Your text").fill("Tea is at five.")
    pick(tab, LUNCH)
    go(tab, "Memory")
    expect(tab.get_by_label("New text for MEMORY §2")).to_have_value("Metrics are up.")
    expect(tab.get_by_label("Your text for MEMORY §1")).to_have_value("The wiki is gone.")
    go(tab, "Inbox")
    pick(tab, TEA)
    expect(tab.get_by_label("Your text")).to_have_value("Tea is at five.")
    press(tab, "Escape")
    button(tab, "Go on editing").click()
    expect(tab.get_by_label("Your text")).to_have_value("Tea is at five.")
    button(tab, "Cancel").click()
    expect(button(tab, "Edit")).to_be_visible()


def test_one_decision_is_one_row_in_words_which_stays_open(visit, expect, panel, home, add):
    first, *_ = add(TEA), add(TEA), add(TEA)
    panel.approve(first)
    tab = visit(panel, "history")
    rows = tab.locator(".events > li")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(f"Added: {TEA}")
    tab.locator("summary").click()
    home.run("memory", "reject", add(LUNCH))
    expect(rows.first).to_contain_text(f"Rejected: add “{LUNCH}”")
    expect(tab.locator(".added")).to_be_visible()
    button(rows.last, "Undo").press("Enter")
    expect(rows.first).to_contain_text("Undid: Approved a write to MEMORY.md")
    expect(rows.last).to_be_focused()
    assert (home.entries(), len(home.pending())) == ([FACT], 3)


def test_an_undo_that_cannot_work_is_not_offered(visit, expect, panel, add):
    add(f"Deploy with {TOKEN} only.")
    tab = visit(panel)
    press(tab, "r")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("erased for good")
    go(tab, "History")
    expect(tab.locator(".events > li")).to_have_count(1)
    expect(button(tab, "Undo")).to_have_count(0)


def test_a_filter_closes_what_it_leaves_out(visit, expect, panel, home, add):
    add(TEA)
    home.skill("job", "Go.")
    home.stage("skills", action="patch", name="job", old_string="Go.", new_string="Stop.")
    tab = visit(panel)
    pick(tab, TEA)
    tab.locator(".filters").get_by_role("button", name="Skills").click()
    expect(tab.locator(".card-head")).to_contain_text("the skill job")


def test_a_skill_that_was_edited_outside_links_to_that_change(visit, expect, panel, home):
    home.skill("job", "Go.")
    tab = visit(panel, "skills?name=job")
    tab.get_by_role("link", name="an outside change").click()
    press(tab, "r")
    expect(tab.get_by_role("status")).to_contain_text("Reverted")


def test_a_merge_that_is_undone_waits_again_and_a_verdict_follows_the_trunk(
    visit, expect, sample, home
):
    tab = visit(sample, "corpus?ref=curate/shed-key")
    press(tab, "a")
    expect(tab.locator("a.row")).to_have_count(1)
    press(tab, "u")
    expect(tab.locator("a.row[aria-current]")).to_contain_text("curate/shed-key")
    expect(tab.locator(".card")).to_contain_text("The gate passes")
    rival = NewMemory("Shed", article_of("The shed has no key.", []))
    write(home.path / "corpus", [(rival, "resources/shed/spare-key.html")])
    expect(tab.locator(".card")).to_contain_text("It cannot land as it is")
    expect(tab.locator(".card")).not_to_contain_text("The gate passes")


def test_records_are_counted_shown_whole_and_archived(visit, expect, serve, home, tmp_path):
    text = "Oil the hinge. " * 180 + "Then rest."
    write_gates(tmp_path / "corpus", 30, text)
    tab = visit(serve(home.profile, tmp_path / "corpus"), "corpus")
    tab.get_by_role("searchbox").fill("hinge")
    expect(tab.locator(".list")).to_contain_text("30 records")
    button(tab, "Show more (10 left)").click()
    expect(tab.locator("a.row")).to_have_count(30)
    pick(tab, "Gate")
    tab.reload()
    expect(tab.locator(".card")).to_contain_text("Then rest.")
    button(tab, "Archive").click()
    expect(tab.get_by_role("status")).to_contain_text("Archived")
    button(tab, "Undo").click()
    expect(button(tab, "Archive")).to_be_visible()


def write_gates(root, count, text):
    init(root)
    articles = (article_of(f"Gate {number} creaks.", [text]) for number in range(count))
    write(root, [(NewMemory(f"Gate {at}", one), None) for at, one in enumerate(articles)])


def test_headings_keep_their_words_whole_at_large_text(visit, sample):
    tab = visit(sample, size=PHONE)
    tab.evaluate("document.documentElement.style.fontSize = '200%'")
    for page in ("Memory", "History"):
        go(tab, page)
        assert tab.evaluate(BROKEN_HEADINGS) == []
