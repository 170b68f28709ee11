"""Settle which edits are suggested, and work out what they achieve."""

from collections.abc import Iterator, Sequence
from functools import cache

from memtend.hosts.contents import file_name
from memtend.judge.finding import excerpt
from memtend.store.draft import Draft
from memtend.trim import items
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.entry import Entry
from memtend.trim.fit import Fitting
from memtend.trim.proposal import Item, Total, holders, units
from memtend.trim.reliance import LiveSkills
from memtend.trim.suggested import stop_suggesting_what_breaks, suggested_file, suggested_room
from memtend.trim.survivors import local_problem, stand_ins
from memtend.trim.topics import with_topics
from memtend.trim.verdicts import Worksheet

_LOADS_AGAIN = "The agent is not shown it now. It loads once the suggested edits are applied."


def settle(sheet: Worksheet, verdicts: dict[Entry, Item]) -> dict[str, Total]:
    """Bring the verdicts into their final form, and give each file's totals."""
    stores, authors = list(sheet.snapshot.files), {item.decided_by for item in verdicts.values()}
    _stop_suggesting_what_would_be_hidden(sheet, verdicts)
    if sheet.snapshot.host.keeps_layout:
        _stop_suggesting_what_the_layout_needs(sheet, verdicts)
    _stop_suggesting_what_others_would_lose(sheet, verdicts)
    verdicts |= with_topics(sheet.snapshot, verdicts)
    stop_suggesting_what_breaks(sheet, verdicts, stores)
    if authors & {"model", "agent"}:
        _stop_suggesting_needless_moves(sheet, verdicts)
        _stop_suggesting_what_would_be_held(sheet, verdicts)
        # Taking a merge back from one file can overfill the other.
        for store in (*stores, *stores):
            _stop_suggesting_what_overfills(sheet, verdicts, store)
    for item in verdicts.values():
        if item.decided_by != "rules":
            for holder in (sheet.named[name] for name in holders(item)):
                sheet.cases[holder].needed |= holder.body.everything
    totals = Fitting(sheet, verdicts).run()
    for entry, item in verdicts.items():
        total = totals[entry.store]
        is_mended = entry in sheet.snapshot.blocked and total.is_cut and not total.stays_cut
        if is_mended and item.question:
            verdicts[entry] = _loading_again(sheet.cases[entry])
    return totals


def _loading_again(case: Diagnosis) -> Item:
    """Keep an entry that is cut until the room is made. Only its other findings are questions."""
    reasons = [finding.reason for finding, _ in case.findings if finding.category != "unloaded"]
    return items.keep(case, " ".join([*reasons, _LOADS_AGAIN]), question=bool(reasons))


def _stop_suggesting_what_would_be_hidden(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    """Leave to the owner each text that the agent would not see, unless it cuts a danger out."""
    for entry, item in verdicts.items():
        is_urgent = sheet.is_withheld(entry) and entry in sheet.snapshot.blocked
        block = sheet.snapshot.host.why_hidden(item.new_text) if item.new_text else None
        if block and not is_urgent:
            caution = f"The new text would not be seen. {block.reason}"
            verdicts[entry] = items.cautioned(item, caution)


def _stop_suggesting_what_the_layout_needs(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    """Leave to the owner each edit that may change a meaning which the layout carries."""
    for unit in units(item for item in verdicts.values() if item.verdict != "KEEP"):
        entries = [sheet.named[item.name] for item in unit]
        if any(map(sheet.is_withheld, entries)):
            continue  # a credential or an injection must go wherever it stands
        if caution := next(_layout_doubts(sheet, unit), None):
            verdicts |= {entry: items.cautioned(verdicts[entry], caution) for entry in entries}


def _layout_doubts(sheet: Worksheet, unit: Sequence[Item]) -> Iterator[str]:
    snapshot = sheet.snapshot
    others = [sheet.named[name] for name in (*holders(unit[0]), unit[0].name)]
    for item in unit:
        entry, file, position = sheet.named[item.name], snapshot.files[item.store], item.index - 1
        introduction = file.introduction(position)
        # "Port 80" under "Staging" does not stand in for "Port 80" under "Production".
        is_loose = entry.standing == "promoted" and not file.headings(position)
        for other in others:
            # A promoted copy has lost its heading, so its twin tells no less than it does.
            is_bare_copy = is_loose and other.text == entry.text
            if entry.place[: len(other.place)] != other.place and not is_bare_copy:
                where = excerpt(snapshot.redact(" › ".join(dict.fromkeys(other.place))))
                yield f"{other.name} stands under {where}, so it may be about something else."
            if snapshot.files[other.store].introduction(other.index - 1) not in ("", introduction):
                yield f"{other.name} is in a list that another paragraph leads."
        if item.replacement:
            continue
        if file.is_step(position) and (holders(item) or item.group):
            yield "It is a step of a numbered list, where a repeat may be meant."
        if introduction == entry.text:
            yield "It leads the list below it."
        for following in snapshot.entries_of[item.store][item.index : item.index + 1]:
            if following.place == entry.place and any(
                c.leans_back for c in following.body.clauses[:1]
            ):
                yield f"{following.name} may refer to it."


def _stop_suggesting_what_others_would_lose(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    """Leave to the owner each edit that relies on a file which a team or a project lacks."""
    host = sheet.snapshot.host
    if host.placing is None:
        return
    reaches = cache(host.placing.reaches)
    for entry, item in verdicts.items():
        for file in (survivor for survivor in item.survivors if survivor.kind == "file"):
            if not reaches(host.home / file.reference, entry.store):
                caution = f"{entry.store} also loads for people or projects that lack {file.name}."
                verdicts[entry] = items.cautioned(verdicts[entry], caution)


def _stop_suggesting_what_would_be_held(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    files = (suggested_file(sheet, verdicts, store) for store in sheet.snapshot.files)
    texts = [text for file in files for text in file.entries]
    texts += stand_ins(verdicts.values(), texts)
    draft, skills = Draft(sheet.snapshot.host), LiveSkills(sheet.snapshot.host)
    for entry, item in verdicts.items():
        for survivor in item.survivors:
            if item.is_suggested and local_problem(draft, skills, survivor, texts, entry.text):
                caution = f"It relies on words that {survivor.name} would not hold."
                verdicts[entry] = items.cautioned(item, caution)


def _stop_suggesting_needless_moves(sheet: Worksheet, verdicts: dict[Entry, Item]) -> None:
    caution = "The file reaches its target without this move."
    for store, entries in sheet.snapshot.entries_of.items():
        moved = (e for e in entries if verdicts[e].decided_by == "model" and verdicts[e].moves_out)
        staying = {entry: items.cautioned(verdicts[entry], caution) for entry in moved}
        if staying and not suggested_room(sheet, verdicts | staying).over_target(
            store, sheet.percent
        ):
            verdicts |= staying


def _stop_suggesting_what_overfills(
    sheet: Worksheet, verdicts: dict[Entry, Item], store: str
) -> None:
    """Leave to the owner the merges from other files that take this one over its ceiling."""
    groups = {
        item.group
        for item in verdicts.values()
        if item.group and item.store != store and sheet.named[str(item.destination)].store == store
    }
    if not groups:
        return
    gauges = zip(
        sheet.room.gauges(store), suggested_room(sheet, verdicts).gauges(store), strict=True
    )
    if all(after.used <= max(before.cap, before.used) for before, after in gauges):
        return
    for entry, item in verdicts.items():
        if item.group in groups and item.is_suggested:
            caution = f"It would take {file_name(store)} over its ceiling."
            verdicts[entry] = items.cautioned(item, caution)
