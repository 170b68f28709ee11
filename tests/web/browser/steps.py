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
