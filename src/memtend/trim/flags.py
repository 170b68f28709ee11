"""List an audit's flags: on entries, and on whole files. A rule that is cut comes first."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from memtend.core.records import Record
from memtend.core.wording import counted
from memtend.judge.finding import Category, excerpt
from memtend.text.threats import injection
from memtend.trim.entry import Entry

# `status` reads the last audit, and has no need of the rules.
if TYPE_CHECKING:
    from memtend.trim.diagnosis import Diagnosis
    from memtend.trim.snapshot import Snapshot

WHOLE_FILE = 0
_QUOTE_CHARS = 100


class Flag(Record, frozen=True, omit_defaults=True):
    store: str
    index: int
    """The entry's number, or `WHOLE_FILE`."""
    category: Category
    reason: str
    quote: str = ""
    """The start of an entry that is cut, or of the first rule in a file that does not load."""
    is_lost_rule: bool = False
    """The agent is not shown it, and it is a rule."""


def all_flags(snapshot: "Snapshot", cases: Mapping[Entry, "Diagnosis"]) -> list[Flag]:
    flags = list(_unloaded_files(snapshot))
    for entry, case in cases.items():
        for flag in flags_of(case):
            is_cut = entry in snapshot.blocked and snapshot.loadings[entry.store].gauges
            if flag.category == "unloaded" and is_cut:
                flag = replace(flag, quote=_quote(entry), is_lost_rule=_is_rule(entry))
            flags.append(flag)
    flags += (
        Flag(fault.store, WHOLE_FILE, fault.category, snapshot.redact(fault.reason))
        for fault in snapshot.faults
        if fault.entry == WHOLE_FILE
    )
    if snapshot.host.project:  # other hosts' flags are all on entries, as scripts expect
        reason = "It holds a credential outside its entries. Take it out by hand, and rotate it."
        flags += (Flag(store, WHOLE_FILE, "secret", reason) for store in snapshot.leaking)
    return sorted(flags, key=lambda flag: not flag.is_lost_rule)


def flags_of(case: "Diagnosis") -> Iterator[Flag]:
    for category in case.categories:
        reasons = (f.reason for f, _ in case.findings if f.category == category)
        yield Flag(case.entry.store, case.entry.index, category, " ".join(reasons))


def _unloaded_files(snapshot: "Snapshot") -> Iterator[Flag]:
    """Flag each file that never loads, unless the agent gets all its entries from others."""
    loaded = {entry.body.text for entry in snapshot.entries if snapshot.is_shown(entry)}
    for store, entries in snapshot.entries_of.items():
        if (why := snapshot.loadings[store].why_not) is None:
            continue
        lost = [entry for entry in entries if entry.body.text not in loaded]
        if entries and not lost:
            continue
        rules = list(filter(_is_rule, lost))
        sentences = [why.reason, why.mend]
        if rules:
            sentences.insert(1, f"So the agent misses {counted(len(rules), 'rule')}.")
        quote = _quote((rules or lost)[0]) if lost else ""
        reason = snapshot.redact(" ".join(sentences))
        yield Flag(store, WHOLE_FILE, "unloaded", reason, quote, bool(rules))


def _is_rule(entry: Entry) -> bool:
    return entry.body.is_rule or any(clause.is_instruction for clause in entry.body.clauses)


def _quote(entry: Entry) -> str:
    """Quote an entry's start, unless it is unsafe: the agent can read an audit too."""
    text = entry.body.text
    return "" if entry.secret_kinds or injection(text) else excerpt(text, _QUOTE_CHARS)
