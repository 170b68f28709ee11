from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.cli.views.entries import entries_data, entries_page
from memtend.cli.walk import ask_store
from memtend.trim.choices import set_pins
from memtend.trim.snapshot import read_entries
from memtend.trim.words import parse_names

_ENTRIES = "such as MEMORY §2, numbered as the files are now"


@command(Argument("entries", _ENTRIES, nargs="*"))
def pin(call: Call, entries: list[str]) -> Result:
    return _change(call, " ".join(entries), is_pinned=True)


@command(Argument("entries", _ENTRIES, nargs="+"))
def unpin(call: Call, entries: list[str]) -> Result:
    return _change(call, " ".join(entries), is_pinned=False)


def _change(call: Call, words: str, *, is_pinned: bool) -> Result:
    host = call.host()
    live = read_entries(host)
    choose = ask_store if call.can_ask else None
    names = parse_names(words, {entry.name for entry in live}, choose) if words else []
    pinned = set_pins(host, live, names, is_pinned)
    heading = "Pinned:" if pinned else "Nothing is pinned."
    return Result(
        "trim.pins",
        {"pins": entries_data(pinned)},
        lambda: Page().line(heading).extend(entries_page(pinned)),
    )
