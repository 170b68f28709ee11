"""Work out what the suggested menu really achieves, and make room only where that falls short."""

from collections.abc import Mapping

from msgspec.structs import replace

from memtend.hosts.contents import Contents, file_name
from memtend.store.draft import Draft
from memtend.trim import items
from memtend.trim.batch import stand_ins
from memtend.trim.merges import units
from memtend.trim.proposal import Item, Total, holders
from memtend.trim.room import make_room
from memtend.trim.snapshot import Entry
from memtend.trim.survivors import LiveSkills, local_problem
from memtend.trim.worksheet import Worksheet


def suggested_file(sheet: Worksheet, verdicts: Mapping[Entry, Item], store: str) -> Contents:
    """Give the file as the suggested edits would leave it."""
    edits = {
        entry.index - 1: verdicts[entry].replacement
        for entry in sheet.snapshot.entries_of[store]
        if verdicts[entry].is_suggested
    }
    return sheet.snapshot.files[store].edited(edits)


def settle(sheet: Worksheet, verdicts: dict[Entry, Item]) -> dict[str, Total]:
    """Bring the verdicts into their final form, and give each file's totals."""
    stores = list(sheet.snapshot.files)
    _stop_suggesting_what_would_be_hidden(sheet, verdicts)
    _stop_suggesting_what_crosses_headings(sheet, verdicts)
    if any(item.decided_by in ("model", "agent") for item in verdicts.values()):
        _stop_suggesting_what_would_be_held(sheet, verdicts)
        # Taking a merge back from one file can overfill the other.
        for store in (*stores, *stores):
            _stop_suggesting_what_overfills(sheet, verdicts, store)
    for item in (item for item in verdicts.values() if item.decided_by != "rules"):
        for holder in map(sheet.named.__getitem__, holders(item)):
            sheet.cases[holder].needed |= holder.body.everything
    return {store: _make_room(sheet, verdicts, store) for store in stores}


def _stop_suggesting_what_would_be_hidden(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    """Cutting a credential or a threat from an entry that is hidden already cannot wait."""
    for entry, item in verdicts.items():
        is_urgent = sheet.is_withheld(entry) and entry in sheet.snapshot.blocked
        block = sheet.snapshot.host.why_hidden(item.new_text) if item.new_text else None
        if block and not is_urgent:
            verdicts[entry] = items.cautioned(
                item, f"The new text would not be seen. {block.reason}"
            )


def _stop_suggesting_what_crosses_headings(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    """Leave to the owner each edit that relies on an entry under another heading.

    "Port 80" under "Staging" does not stand in for "Port 80" under "Production".
    """
    for unit in units(verdicts.values()):
        names = [*holders(unit[0]), unit[0].name]
        for holder in (sheet.named[name] for name in names):
            places = (sheet.named[item.name].place for item in unit)
            if any(place[: len(holder.place)] != holder.place for place in places):
                where = sheet.snapshot.redact(" › ".join(holder.place))
                caution = f"{holder.name} stands under {where}, so it may be about something else."
                verdicts |= {sheet.named[i.name]: items.cautioned(i, caution) for i in unit}
                break


def _stop_suggesting_what_would_be_held(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    files = (suggested_file(sheet, verdicts, store) for store in sheet.snapshot.files)
    texts = [text for file in files for text in file.entries]
    texts += stand_ins(verdicts.values(), texts)
    draft, skills = Draft(sheet.snapshot.host), LiveSkills(sheet.snapshot.host)
    for entry, item in verdicts.items():
        for survivor in item.survivors if item.is_suggested else ():
            if local_problem(draft, skills, survivor, texts, entry.text):
                caution = f"It relies on words that {survivor.name} would not hold."
                verdicts[entry] = items.cautioned(item, caution)


def _stop_suggesting_what_overfills(
    sheet: Worksheet, verdicts: dict[Entry, Item], store: str
) -> None:
    """A merge that takes in entries of the other file can make this one grow."""
    most = max(sheet.snapshot.ceilings[store], sheet.snapshot.files[store].chars)
    if suggested_file(sheet, verdicts, store).chars <= most:
        return
    groups = {
        item.group
        for item in verdicts.values()
        if item.group and item.store != store and sheet.named[str(item.destination)].store == store
    }
    for entry, item in verdicts.items():
        if item.group in groups and item.is_suggested:
            verdicts[entry] = items.cautioned(
                item, f"It would take {file_name(store)} over its ceiling."
            )


def _make_room(sheet: Worksheet, verdicts: dict[Entry, Item], store: str) -> Total:
    """An edit that is not suggested frees no room, and is not replaced by a move either."""
    unsuggested = {
        entry: item
        for entry, item in verdicts.items()
        if entry.store == store and item.verdict != "KEEP" and not item.is_suggested
    }
    verdicts |= {entry: items.keep(sheet.cases[entry], "Not suggested.") for entry in unsuggested}
    spared = {*sheet.spared, *unsuggested}
    total = make_room(sheet.snapshot, store, sheet.cases, verdicts, spared, sheet.percent)
    verdicts |= unsuggested
    if not (total.shortfall and unsuggested):
        return total
    more = sum(item.before - item.after for item in unsuggested.values())
    others = f" Those that are not suggested would save {more:,} more." if more > 0 else ""
    return replace(
        total,
        shortfall=f"The suggested edits leave it {total.projected - total.target:,} characters "
        f"over the target.{others} Rewrite or remove some entries yourself, or raise the ceiling.",
    )
