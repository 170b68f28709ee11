from tests.harness import FACT, RULE, SCRATCH
from tests.models.server import held_command
from tests.web.browser.steps import button


def test_the_page_says_that_the_model_works_also_after_a_reload(
    visit, expect, panel, home, tmp_path
):
    home.write(RULE, FACT, SCRATCH).ceiling(99)
    with held_command(home, tmp_path / "release"):
        tab = visit(panel, "memory")
        working = tab.get_by_text("A trim is at work")
        expect(tab.locator(".trim")).to_contain_text("without its credentials, to command:sh")
        button(tab, "Ask the model").click()
        expect(working).to_be_visible()
        tab.reload()
        expect(working).to_be_visible()
        expect(tab.locator(".working")).to_contain_text("Asking the model about")
    expect(tab.locator(".trim-entry").first).to_be_visible()
    expect(working).to_have_count(0)
