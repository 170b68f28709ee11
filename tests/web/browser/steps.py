"""What a person does on the page."""

PHONE = {"width": 360, "height": 740}
PAGES = ("Inbox", "Memory", "Skills", "Corpus", "History", "Settings")


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def choose(tab, entry, option):
    tab.get_by_role("radiogroup", name=entry).get_by_role("radio", name=option).check()


def go(tab, page):
    tab.get_by_role("navigation").get_by_role("link", name=page).click()
    tab.get_by_role("heading", name=page, level=1, exact=True).wait_for()
    settle(tab)


def pick(tab, words):
    open_row(tab, tab.locator("a.row", has_text=words).first)


def open_row(tab, row):
    row.click()
    row.and_(tab.locator("[aria-current]")).wait_for(state="attached")
    settle(tab)


def settle(tab):
    """Until all is loaded, and the buttons take a press."""
    tab.locator("main:has(h1):not(:has(.loading, .actions button:disabled))").wait_for()


def press(tab, key):
    settle(tab)
    tab.keyboard.press(key)


def aim_at(control):
    control.click(trial=True)
    box = control.bounding_box()
    return box["x"] + box["width"] * 0.3, box["y"] + box["height"] / 2


def posts_of(tab):
    sent = []
    tab.on("request", lambda r: r.method == "POST" and sent.append(r.url.split("/api/")[1]))
    return sent


def flush(tab):
    """Until the requests that the page has made are known to us."""
    tab.evaluate("fetch('static/icon.svg').then(() => null)")


def hold(tab, path):
    """Keep the requests for this route from the server, in the list that is given."""
    held = []
    tab.route(f"**/api/{path}?*", lambda route: held.append(route))
    return held


def entry(tab, words):
    return tab.locator(".entry", has_text=words)
