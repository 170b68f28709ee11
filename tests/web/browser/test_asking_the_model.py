from benchmarks.drift_cases import serve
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


def test_a_heal_offers_the_model_and_finds_that_a_server_is_back(visit, expect, panel, home):
    with serve(lambda _: (410, "")) as api:
        home.gate().runnable("tides", "Done.", kind="template", request={"url": f"{api.base}/now"})
        home.run("config", "set", "skills.allowed_hosts", "127.0.0.1")
        home.run("drift"), home.run("drift", "accept", "tides")
        home.run("skills", "run", "tides")
        tab = visit(panel, "skills?name=tides")
        button(tab, "Heal").click()
        expect(tab.get_by_role("status")).to_contain_text("does not say what changed")
        expect(button(tab, "Heal with the model")).to_be_visible()
        expect(tab.get_by_role("status")).not_to_contain_text("--model")
        api.behaviour = lambda _: (200, {"high": 4})
        button(tab, "Heal").click()
        expect(tab.get_by_role("status")).to_contain_text("tides works")
        expect(button(tab, "Heal with the model")).to_have_count(0)
