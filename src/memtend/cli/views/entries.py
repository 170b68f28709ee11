"""Live entries as a list, without their secrets."""

from collections.abc import Iterable

from memtend.cli.page import Page
from memtend.trim.snapshot import Entry


def entries_page(entries: Iterable[Entry]) -> Page:
    page = Page()
    for entry in entries:
        page.line(entry.shown, label=(f"{entry.name:<12}", "cyan"))
    return page


def entries_data(entries: Iterable[Entry]) -> list[dict[str, str | int]]:
    return [{"store": entry.store, "index": entry.index, "text": entry.shown} for entry in entries]
