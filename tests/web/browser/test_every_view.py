"""Checks that have to hold wherever one looks."""

import pytest

from tests.web.browser.steps import PAGES, PHONE, button, go, open_row, pick, press, settle
from tests.web.hostile import MARKUP, SECRETS, spoil_corpus, spoil_profile

OVERFLOWS = """() => [...document.querySelectorAll("html, main, .list, .detail")]
    .some(node => node.scrollWidth > node.clientWidth)"""
VIOLATIONS = "axe.run({resultTypes: ['violations'], preload: false}).then(run => run.violations)"


def views(tab, queries):
    """Each page, each row of it and a search, with all that is folded opened."""

    def unfolded(name):
        tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        tab.evaluate("new Promise(done => setTimeout(done))")
        settle(tab)
        return name

    for page in PAGES:
        go(tab, page)
        yield unfolded(page)
        for row in tab.locator("a.row").all():
            open_row(tab, row)
            yield unfolded(f"{page}: {row.text_content()[:60]}")
            if tab.locator(".back").is_visible():
                tab.locator(".back").click()
        if tab.get_by_role("searchbox").count():
            query = queries[page]
            with tab.expect_response(f"**/*query={query}*"):
                tab.get_by_role("searchbox").fill(query)
            tab.locator(".row-text, .aside .text", has_text=query).first.wait_for()
            yield f"{page}: search"


def test_hostile_text_stays_text(visit, expect, serve, home, tmp_path):
    spoil_profile(home)
    spoil_corpus(tmp_path / "corpus")
    tab = visit(serve(home.profile, tmp_path / "corpus"))
    shown = set()
    for view in views(tab, dict.fromkeys(PAGES, "needle")):
        assert tab.locator("main :is(img, script, x-hostile, i, [onclick], [onerror])").count() == 0
        text = tab.locator("main").text_content()
        assert not any(secret in text for secret in (*SECRETS, "\u202e")), view
        assert not tab.evaluate(OVERFLOWS), view
        shown |= {view.partition(":")[0]} if MARKUP in text else set()
    assert shown == set(PAGES)
    go(tab, "Inbox")
    pick(tab, "New")
    expect(tab.locator(".diff")).to_have_count(1)
    expect(tab.locator(".added")).to_contain_text(["⟨U+202E⟩", "--- a/x", "+++ b/x", "@@ -1 +1 @@"])
    with pytest.raises(Exception, match="TrustedHTML"):
        tab.evaluate("document.body.innerHTML = '<b>even a slip of ours</b>'")


@pytest.mark.parametrize(("scheme", "size"), [("light", None), ("dark", PHONE)])
def test_axe_finds_nothing(visit, sample, scheme, size):
    from axe_playwright_python.sync_playwright import Axe

    tab, found = visit(sample), []
    tab.evaluate(Axe().axe_script)
    tab.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    if size:
        tab.set_viewport_size(size)

    def check(view):
        assert not tab.evaluate(OVERFLOWS), view
        for fault in tab.evaluate(VIOLATIONS):
            found.append((view, fault["id"], fault["impact"], fault["nodes"][0]["html"][:120]))

    for view in views(tab, {"Memory": "vendor", "Skills": "track", "Corpus": "pump"}):
        check(view)
    go(tab, "Inbox")
    pick(tab, "car park")
    press(tab, "e")
    tab.get_by_label("Your text").wait_for()
    settle(tab)
    check("an edit")
    button(tab, "Cancel").click()
    press(tab, "r")
    check("a reason")
    button(tab, "Reject").click()
    button(tab, "Undo").wait_for()
    press(tab, "?")
    check("the shortcuts")
    button(tab, "Close").click()
    check("an undo")
    assert not found, "\n".join(map(str, found))
