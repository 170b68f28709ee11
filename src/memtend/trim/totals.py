"""Work out what the suggested edits achieve, and move detail out where that falls short."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from memtend.hosts.contents import Contents, file_name
from memtend.judge.finding import excerpt
from memtend.store.draft import Draft
from memtend.trim import items
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.entry import Entry
from memtend.trim.moves import hot_clauses, plan_move
from memtend.trim.proposal import Item, Total, holders, units
from memtend.trim.reliance import LiveSkills
from memtend.trim.snapshot import Snapshot
from memtend.trim.survivors import local_problem, stand_ins
from memtend.trim.verdicts import Worksheet

# Moving one of these away would hide a question that only the owner can answer.
_MUST_BE_ANSWERED = {"status", "conflict", "outdated", "threat"}


def suggested_file(sheet: Worksheet, verdicts: Mapping[Entry, Item], store: str) -> Contents:
    """Give the file as the suggested edits would leave it."""
    own = (verdicts[entry] for entry in sheet.snapshot.entries_of[store])
    edits = {item.index - 1: item.replacement for item in own if item.is_suggested}
    return sheet.snapshot.files[store].edited(edits)


def settle(sheet: Worksheet, verdicts: dict[Entry, Item]) -> dict[str, Total]:
    """Bring the verdicts into their final form, and give each file's totals."""
    stores, authors = list(sheet.snapshot.files), {item.decided_by for item in verdicts.values()}
    _stop_suggesting_what_would_be_hidden(sheet, verdicts)
    if sheet.snapshot.host.keeps_layout:
        _stop_suggesting_what_the_layout_needs(sheet, verdicts)
    if authors & {"model", "agent"}:
        _stop_suggesting_what_would_be_held(sheet, verdicts)
        # Taking a merge back from one file can overfill the other.
        for store in (*stores, *stores):
            _stop_suggesting_what_overfills(sheet, verdicts, store)
    for item in verdicts.values():
        if item.decided_by != "rules":
            for holder in (sheet.named[name] for name in holders(item)):
                sheet.cases[holder].needed |= holder.body.everything
    advice = "Rewrite some by hand, or raise the ceiling."
    if "model" not in authors:
        spec = sheet.snapshot.host.model_spec or "SPEC"
        advice = f"A model is needed to merge and shorten them: memtend trim --model {spec}"
    return {store: _make_room(sheet, verdicts, store, advice) for store in stores}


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
        for other in others:
            if entry.place[: len(other.place)] != other.place:
                where = excerpt(snapshot.redact(" › ".join(other.place)))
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


def _stop_suggesting_what_overfills(
    sheet: Worksheet, verdicts: dict[Entry, Item], store: str
) -> None:
    """Leave to the owner the merges from other files that take this one over its ceiling."""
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
            caution = f"It would take {file_name(store)} over its ceiling."
            verdicts[entry] = items.cautioned(item, caution)


def _make_room(sheet: Worksheet, verdicts: dict[Entry, Item], store: str, advice: str) -> Total:
    """Turn verdicts into MOVEs until the file meets its target, and give its totals.

    An edit that is not suggested frees no room, and is not replaced by a move either.
    """
    snapshot, entries = sheet.snapshot, sheet.snapshot.entries_of[store]
    target = snapshot.target(store, sheet.percent)
    size = suggested_file(sheet, verdicts, store).chars
    total = Total(snapshot.files[store].chars, size, snapshot.ceilings[store], target)
    if size <= target:
        return total
    doubted = {e for e in entries if verdicts[e].verdict != "KEEP" and not verdicts[e].is_suggested}
    # The members of a merge are MOVEs too.
    staying = [e for e in entries if e not in doubted and verdicts[e].verdict in ("KEEP", "TRIM")]
    offers = {entry: _offer(snapshot, sheet.cases[entry], verdicts[entry]) for entry in staying}
    moves = {entry: offer for entry, offer in offers.items() if isinstance(offer, Item)}
    excess = _take_moves(sheet, verdicts, moves, size - target)
    total = replace(total, projected=suggested_file(sheet, verdicts, store).chars)
    if excess <= 0:
        return total
    if doubted:
        more = sum(verdicts[entry].before - verdicts[entry].after for entry in doubted)
        others = f" Those that are not suggested would save {more:,} more." if more > 0 else ""
        shortfall = (
            f"The suggested edits leave it {total.projected - target:,} characters over the "
            f"target.{others} Rewrite or remove some entries yourself, or raise the ceiling."
        )
    else:
        obstacles = Counter(offer for offer in offers.values() if isinstance(offer, str))
        counts = "; ".join(f"{count} {kind}" for kind, count in obstacles.most_common())
        rest = f" The entries that cannot move: {counts}." if counts else ""
        shortfall = f"{excess:,} characters too many remain after every safe move.{rest} {advice}"
    return replace(total, shortfall=shortfall)


def _take_moves(
    sheet: Worksheet, verdicts: dict[Entry, Item], moves: Mapping[Entry, Item], excess: int
) -> int:
    """Take the moves that save most for the least risk, and give the excess that is left."""
    savings = {entry: verdicts[entry].after - move.after for entry, move in moves.items()}
    best = sorted(moves, key=lambda entry: -savings[entry] / _risk(sheet.cases[entry]))
    usable = [entry for entry in best if verdicts[entry].decided_by == "rules"]
    # A model's verdict gives way last, and only if that reaches the target.
    if sum(savings.values()) >= excess:
        usable += [entry for entry in best if verdicts[entry].decided_by != "rules"]
    for entry in usable:
        if excess > 0:
            excess -= savings[entry]
            verdicts[entry] = moves[entry]
    return excess


def _offer(snapshot: Snapshot, case: Diagnosis, item: Item) -> Item | str:
    """Give a MOVE for this entry, or name the kind of entry that it is, which cannot have one."""
    if case.entry in snapshot.spared:
        return "pinned or kept by you"
    if item.decided_by == "agent":
        return "that the agent gave its own verdict"
    if not case.entry.is_readable:
        return "in a language that the rules cannot read"
    if case.entry.secret_kinds:
        return "waiting to lose a credential"
    is_asked = any(f.category in _MUST_BE_ANSWERED and not f.dead for f, _ in case.findings)
    if is_asked and not case.is_in_series:
        return "waiting for your answer"
    why = "Look-up detail, moved to make room: the file is over its target."
    cuts = [case.entry.debris, *(f.reason for f, _ in case.findings if f.dead)]
    offer = plan_move(snapshot, case, " ".join([*cuts, why]).strip())
    if offer and offer.after < item.after:
        return replace(offer, survivors=item.survivors)
    if hot_clauses(case, has_pointer=case.entry.store not in snapshot.with_context):
        return "that may hold rules or preferences"
    return "too short to gain from a pointer"


def _risk(case: Diagnosis) -> float:
    """Weigh moving it: values get looked up anyway, but advice only works when it is in view."""
    body = case.entry.body
    density = min(1, 3 * len(body.facts) / max(1, len(body.words)))
    advice = sum(clause.is_instruction for clause in body.clauses) / len(body.clauses)
    return (2 - density + advice) / (2 if case.findings else 1)
