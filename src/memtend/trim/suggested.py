"""Work out what the documents would be like after the suggested edits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from memtend.core.errors import MemtendError
from memtend.hosts.contents import Contents
from memtend.trim import items
from memtend.trim.entry import Entry
from memtend.trim.proposal import Item
from memtend.trim.room import Room
from memtend.trim.topics import with_edits
from memtend.trim.verdicts import Worksheet

_BREAKS = "Without it, the Markdown around it would be read differently. Edit it by hand."


def suggested_file(sheet: Worksheet, verdicts: Mapping[Entry, Item], store: str) -> Contents:
    """Give the file as the suggested edits would leave it."""
    return _edited(sheet, store, _suggested(sheet, verdicts, store))


def suggested_room(sheet: Worksheet, verdicts: Mapping[Entry, Item]) -> Room:
    """Measure the files as the suggested edits would leave them."""
    edited = {item.store for item in verdicts.values() if item.is_suggested}
    return sheet.room.after({store: suggested_file(sheet, verdicts, store) for store in edited})


def stop_suggesting_what_breaks(
    sheet: Worksheet, verdicts: dict[Entry, Item], stores: Iterable[str]
) -> None:
    """Leave to the owner each edit for which the menu's whole answer would be refused."""
    if not sheet.snapshot.host.keeps_layout:
        return
    for store in stores:
        breaking = _breaking(sheet, store, [], _suggested(sheet, verdicts, store))
        if units := {item.group or item.name for item in breaking}:
            for entry, item in verdicts.items():
                if (item.group or item.name) in units:
                    verdicts[entry] = items.cautioned(item, _BREAKS)


def _breaking(
    sheet: Worksheet, store: str, sound: list[Item], tried: Sequence[Item]
) -> Iterator[Item]:
    """Find by halving the edits that fail beside the `sound` ones. The rest join those."""
    if not tried:
        return
    try:
        _ = _edited(sheet, store, [*sound, *tried]).data
    except MemtendError:
        if len(tried) == 1:
            yield tried[0]
        else:
            yield from _breaking(sheet, store, sound, tried[: len(tried) // 2])
            yield from _breaking(sheet, store, sound, tried[len(tried) // 2 :])
    else:
        sound += tried


def _suggested(sheet: Worksheet, verdicts: Mapping[Entry, Item], store: str) -> list[Item]:
    own = (verdicts[entry] for entry in sheet.snapshot.entries_of[store])
    return [item for item in own if item.is_suggested]


def _edited(sheet: Worksheet, store: str, edits: Sequence[Item]) -> Contents:
    host, file = sheet.snapshot.host, sheet.snapshot.files[store]
    return with_edits(host, store, file, {item.index - 1: item for item in edits})
