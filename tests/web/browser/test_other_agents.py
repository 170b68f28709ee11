"""Switching to another agent, and putting back what it dropped."""

from tests.harness import RULE
from tests.setups import put, set_up
from tests.web.browser.steps import button, go, settle
from tests.web.panel import Panel


def test_another_agent_is_opened_and_one_dropped_entry_is_put_back(visit, expect, home):
    setup = set_up("openclaw")
    put(setup.project / "TOOLS.md", "- Never restart the router before nine.\n")
    setup.run("audit")
    put(setup.instructions, "# Shop\n\n- Tabs are four wide.\n")
    panel = Panel(home.profile, looks_around=True)
    try:
        tab = visit(panel, "settings")
        tab.get_by_role("link", name="Switch to OpenClaw in workspace").click()
        expect(tab.locator("#profile")).to_have_text("OpenClaw workspace")
        settle(tab)

        button(tab.locator(".loss", has_text=RULE), "Put back").click()
        expect(tab.locator(".loss")).to_have_count(1)
        assert setup.instructions.read_text() == f"# Shop\n\n- {RULE}\n- Tabs are four wide.\n"

        go(tab, "Memory")
        expect(tab.locator(".note", has_text="never sees")).to_contain_text("TOOLS.md")
    finally:
        panel.stop()
