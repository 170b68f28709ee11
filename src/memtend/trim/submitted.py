"""Make a proposal from the agent's own verdicts, which pass the same checks as a model's."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.judge.verify.verifier import Verifier
from memtend.trim.advice import Advice, Refused, canonical_name
from memtend.trim.choices import read_choices
from memtend.trim.proposal import Proposal
from memtend.trim.propose import DEFAULT_TARGET, propose
from memtend.trim.verdicts import Worksheet
from memtend.trim.vetting import Edit, Vetter, adopt


class Submitted(NamedTuple):
    advice: Advice
    quote: str = ""
    """A part of the entry. Numbers shift, so this makes sure of which one is meant."""


class Refusal(Record, frozen=True):
    store: str | None
    index: int | None
    """Of the first entry, unless that is no entry's name."""
    reason: str
    entries: tuple[str, ...] | None = None
    """All that a merge named."""


def propose_for_agent(
    host: Host,
    now: datetime,
    verdicts: Sequence[Submitted] = (),
    *,
    force: bool = False,
    target: float = DEFAULT_TARGET,
    corpus: Path | None = None,
) -> tuple[Proposal, list[Refusal]]:
    """Make a proposal, and list what was refused. Verdicts force one, but not past a hold."""
    refused: list[Refused] = []

    def revise(sheet: Worksheet) -> tuple[Edit, list[str]]:
        advice = []
        for given, quote in verdicts:
            names = tuple(canonical_name(name, sheet.snapshot.files) for name in given.entries)
            one = replace(given, entries=names)
            if problem := _problem(sheet, one, quote):
                refused.append(Refused(names, problem))
            elif not _only_agrees(sheet, one):
                advice.append(one)
        verifier = Verifier(sheet.judge, sheet.snapshot.secrets)
        edits, unusable = Vetter(sheet, verifier, "agent").vet(advice)
        adopted, clashes = adopt(sheet.verdicts, edits)
        refused.extend([*unusable, *clashes])
        return adopted, verifier.warnings

    force = (force or bool(verdicts)) and read_choices(host).hold is None
    proposal = propose(host, now, force=force, target=target, corpus=corpus, revise=revise)
    return proposal, [_refusal(host, one) for one in refused]


def _problem(sheet: Worksheet, advice: Advice, quote: str) -> str | None:
    entry = sheet.named.get(advice.entries[0])
    if entry is None or quote.strip() not in entry.shown:
        return "there is no such entry now; read memory again for the numbers"
    if advice.verdict == "MERGE" and len(set(advice.entries)) < 2:
        return "a merge takes two entries or more"
    return None


def _only_agrees(sheet: Worksheet, advice: Advice) -> bool:
    """Whether it repeats the standing verdict of an entry that is not the agent's to decide."""
    entry = sheet.named[advice.entries[0]]
    return not sheet.is_open(entry) and advice.verdict == sheet.verdicts[entry].verdict != "TRIM"


def _refusal(host: Host, refused: Refused) -> Refusal:
    store, _, number = refused.entries[0].partition(" §")
    is_number = len(number) < 20 and number.removeprefix("-").isdecimal()
    merged = refused.entries if len(refused.entries) > 1 else None
    known = store if store in host.documents else None
    return Refusal(known, int(number) if is_number else None, refused.reason, merged)
