"""The pages other than the inbox."""

from memtend.client import Client
from memtend.corpus.store import Corpus
from memtend.trim.advice import Advice
from tests.harness import FACT, MIXED, MIXED_TRIMMED, RULE, SCRATCH
from tests.trim.authors import BACKUP, KEPT, MERGED, PLACE, SHORT, WORDY, merge_by_agent, submit
from tests.web.browser.steps import button, choose, go, pick


def test_a_trim_from_proposal_to_recall(visit, expect, panel, home):
    home.write(RULE, SCRATCH, MIXED, "Dummy entry for a test, delete me.").gate()
    tab = visit(panel, "memory")
    expect(tab.locator(".entry", has_text=SCRATCH).first.locator(".tag")).to_have_text("test")
    button(tab, "Propose a trim").click()
    button(tab, "Propose all the same").click()
    fields = ["Current", "Replacement", "Why", "Destination", "Characters", "Risk", "Retrieval"]
    expect(tab.locator(".trim-entry").first.locator("dt")).to_contain_text(fields)
    size = len(home.file().read_text())
    choose(tab, "MEMORY §2", "Remove")
    expect(tab.locator(".totals")).to_contain_text(f"{size} → {size - len(SCRATCH) - 3} of")
    choose(tab, "MEMORY §3", "Trim")
    choose(tab, "MEMORY §4", "Remove")
    button(tab, "Apply 3 choices").click(trial=True)
    # It changes between the choice and the click, so it has to be held.
    tab.route(
        "**/api/trim/apply*", lambda r: (home.write(RULE, SCRATCH, MIXED, FACT), r.continue_())
    )
    button(tab, "Apply 3 choices").click()
    expect(tab.locator(".checks b")).to_have_text(["Size", "Facts", "Trail"])
    expect(tab.locator(".outcome")).to_contain_text("MEMORY §4 is held")
    assert home.entries() == [RULE, MIXED_TRIMMED, FACT]
    expect(tab.get_by_role("img", name="Size over time")).to_be_visible()
    tab.get_by_role("searchbox").fill("exporter")
    expect(tab.locator(".aside")).to_contain_text(MIXED)


def test_a_rewrite_past_the_ceiling_needs_a_second_answer(visit, expect, panel, home):
    home.ceiling(70).write(RULE, SCRATCH).propose()
    tab, longer = visit(panel), f"{FACT} {FACT[:12]} again."
    choose(tab, "MEMORY §2", "Rewrite")
    tab.get_by_label("New text for MEMORY §2").fill(longer)
    button(tab, "Apply 1 choice").click()
    expect(tab.locator(".added")).to_contain_text(longer)
    assert home.entries() == [RULE, SCRATCH]
    button(tab, "Apply it over the ceiling").click()
    button(tab, "Next item").click()
    assert home.entries() == [RULE, longer]


def test_skills_are_found_pinned_restored_and_healed(visit, expect, sample, home):
    tab = visit(sample, "skills")
    detail = tab.get_by_role("region", name="Detail")
    pick(tab, "closure-notice")
    detail.get_by_text("templates/notice.md", exact=True).click()
    expect(detail).to_contain_text("Confirmed by RANGER")
    button(tab, "Unpin").click()
    expect(detail).to_contain_text("Stale in 29 days, archived in 89 days")
    expect(detail).to_contain_text("Unpinned closure-notice")

    tab.get_by_role("searchbox").fill("groomer")
    expect(tab.locator(".region a.row")).to_have_count(1)
    pick(tab, "ski-track-report")
    button(tab, "Restore").click()
    expect(tab.get_by_role("status")).to_contain_text("Restored")
    assert home.show("ski-track-report")["state"] == "active"

    tab.get_by_role("searchbox").fill("")
    tab.get_by_role("button", name="Failing").click()
    pick(tab, "summit-weather")
    expect(detail).to_contain_text("endpoint moved")
    button(tab, "Heal").click()
    expect(tab.locator(".evidence")).to_contain_text("endpoint moved")
    expect(tab.locator(".evidence")).to_contain_text("It is 12 °C in Bergen")
    button(tab, "Try it again").click()
    expect(tab.get_by_role("status")).to_contain_text("The trial passed")
    button(tab, "Approve").click()
    expect(tab.get_by_role("status")).to_contain_text("Approved")
    assert home.run("skills", "run", "summit-weather", "--arg", "city=Oslo").status == 0


def test_a_fold_is_read_discarded_brought_back_and_merged(visit, expect, sample, home):
    tab, corpus = visit(sample, "corpus"), Corpus(home.path / "corpus")
    tip = corpus.resolve("curate/shed-key")
    pick(tab, "curate/shed-key")
    expect(tab.locator(".leaving b")).to_have_text(["Shed key", "Spare key for the shed"])
    expect(tab.locator(".arriving")).to_contain_text("Sign for it")
    expect(tab.locator(".card")).to_contain_text("MRR")
    button(tab, "Discard").click()
    expect(tab.locator("a.row")).to_have_count(1)
    button(tab, "Undo").click()
    pick(tab, "curate/shed-key")
    button(tab, "Merge").click()
    expect(tab.get_by_role("status")).to_contain_text("Merged")
    assert corpus.head() == tip
    tab.get_by_role("searchbox").fill("clipboard")
    pick(tab, "Spare shed key")
    expect(tab.locator(".card")).to_contain_text("resources/shed/spare-key.html")


def test_history_shows_a_change_undoes_it_and_notices_tampering(visit, expect, panel, home, add):
    home.write(FACT).gate().run("memory", "approve", add(RULE))
    tab = visit(panel, "history")
    expect(tab.get_by_text("The chain holds")).to_be_visible()
    tab.get_by_text("Approved a write").click()
    expect(tab.locator(".added")).to_contain_text(RULE)
    button(tab, "Undo").click()
    expect(tab.locator(".tag")).to_have_text("undone")
    assert home.entries() == [FACT]
    ledger = home.profile.state / "ledger.jsonl"
    ledger.write_text(ledger.read_text().split("\n", 1)[1])
    expect(tab.get_by_text("chain is broken")).to_be_visible()


def test_settings_are_switched_and_another_profile_is_opened(visit, expect, panel, home):
    home.put("profiles/work/memories/MEMORY.md", RULE)
    tab = visit(panel, "settings")
    tab.get_by_label("Reason for the hold").fill("moving house")
    for name in ("Migration hold", "Memory gate", "Skills gate", "Kill switch"):
        tab.get_by_role("switch", name=name).click()
        expect(tab.get_by_role("switch", name=name)).to_be_checked()
    status = home.run("status").data
    assert (status["gate"], status["hold"]) == ({"memory": True, "skills": True}, "moving house")
    assert home.run("config", "get", "skills.skill_creation_enabled").data["value"] is False
    button(tab, "Undo").click()
    expect(tab.get_by_role("switch", name="Kill switch")).not_to_be_checked()
    tab.get_by_role("link", name="Switch to work").click()
    expect(tab.locator("#profile")).to_have_text("Profile work")
    go(tab, "Memory")
    expect(tab.locator(".entry")).to_contain_text(RULE)
    go(tab, "Corpus")
    expect(tab.get_by_text("No corpus")).to_be_visible()


def test_a_merge_is_decided_as_one(visit, expect, panel, home):
    home.write(BACKUP, RULE, PLACE).write(FACT, KEPT, store="USER")
    merge_by_agent(home, "MEMORY §1", "MEMORY §3", "USER §2")
    tab = visit(panel)
    expect(tab.locator(".trim-entry:visible .quoted")).to_have_text([BACKUP, PLACE, KEPT, MERGED])
    expect(tab.get_by_role("radiogroup")).to_have_count(1)
    choose(tab, "MEMORY §1 + MEMORY §3 + USER §2", "Merge")
    expect(tab.locator(".totals")).to_contain_text(f"→ {len(FACT)} of")
    button(tab, "Apply 1 choice").click()
    expect(tab.locator(".outcome")).to_contain_text("1 edit applied")
    assert (home.entries(), home.entries("USER")) == ([MERGED, RULE], [FACT])


def test_a_doubted_rewrite_is_marked_and_not_among_the_suggested(visit, expect, panel, home):
    home.write(WORDY, SCRATCH)
    submit(home, Advice(("MEMORY §1",), "TRIM", text=SHORT.replace("Never restart", "Restart")))
    tab = visit(panel)
    expect(tab.locator(".trim-entry mark").first).to_contain_text("Never")
    button(tab, "Choose the 1 suggested").click()
    button(tab, "Apply 1 choice").click()
    expect(tab.locator(".outcome")).to_contain_text("1 edit applied")
    assert home.entries() == [WORDY]


def test_plain_notes_have_no_skills_page_and_no_gate_switch(visit, expect, serve, tmp_path):
    (notes := tmp_path / "NOTES.md").write_text(f"- {RULE}\n")
    tab = visit(serve(Client(notes, agent="markdown").host), "settings")
    expect(tab.get_by_role("switch")).to_have_accessible_name("Migration hold")
    pages = ["Inbox", "Memory", "Corpus", "History", "Settings"]
    expect(tab.get_by_role("navigation").get_by_role("link")).to_have_text(pages)
