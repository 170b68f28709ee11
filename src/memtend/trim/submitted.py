"""A proposal that the agent asks for, with its own verdicts. They pass the checks of a model's."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core.records import Record
from memtend.models.structured import BadAnswerError
from memtend.profile.home import Profile, Store
from memtend.trim import items
from memtend.trim.adviser import Advice, checked, quoted_reason
from memtend.trim.choices import read_choices
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.guidance import Guidance
from memtend.trim.proposal import Item, Proposal
from memtend.trim.propose import DEFAULT_TARGET, propose
from memtend.trim.snapshot import Entry, Snapshot, entry_name

_SPEAKER = "The agent"


class Submitted(NamedTuple):
    store: Store
    number: int
    advice: Advice
    quote: str = ""
    """A part of the entry. Numbers shift, so this makes sure of which one is meant."""


class Refusal(Record, frozen=True):
    store: Store
    index: int
    reason: str


def propose_for_agent(
    profile: Profile,
    now: datetime,
    verdicts: Sequence[Submitted] = (),
    *,
    force: bool = False,
    target: float = DEFAULT_TARGET,
    corpus: Path | None = None,
) -> tuple[Proposal, list[Refusal]]:
    """Verdicts are a reason not to skip. Only the owner's hold outranks them, and `force` too."""
    reviser = _Reviser(verdicts)
    force = (force or bool(verdicts)) and read_choices(profile).hold is None
    proposal = propose(profile, now, force=force, target=target, corpus=corpus, adviser=reviser)
    return proposal, reviser.refusals


class _Reviser:
    def __init__(self, submitted: Sequence[Submitted]) -> None:
        self._submitted = submitted
        self.refusals: list[Refusal] = []

    def revise(
        self,
        snapshot: Snapshot,
        guidance: Guidance,
        cases: Mapping[Entry, Diagnosis],
        verdicts: dict[Entry, Item],
        spared: Collection[Entry],
    ) -> list[str]:
        entries = {entry.name: entry for entry in cases}
        flagged = {entry.name for entry, case in cases.items() if case.findings}

        def turn(one: Submitted) -> tuple[bool, bool]:
            """First what stays, then what may rely on a twin, which is then no longer free."""
            return one.advice.verdict != "KEEP", entry_name(one.store, one.number) not in flagged

        for one in sorted(self._submitted, key=turn):
            try:
                entry = _meant(entries, one)
                item = _judged(snapshot, cases, verdicts, entry, one.advice, entry in spared)
                if item is not verdicts[entry]:
                    verdicts[entry] = replace(item, decided_by="agent")
            except BadAnswerError as error:
                self.refusals.append(Refusal(one.store, one.number, snapshot.redact(str(error))))
        return []


def _meant(entries: Mapping[str, Entry], one: Submitted) -> Entry:
    entry = entries.get(entry_name(one.store, one.number))
    if entry is None or one.quote.strip() not in entry.shown:
        raise BadAnswerError("there is no such entry now; read memory again for the numbers")
    return entry


def _judged(
    snapshot: Snapshot,
    cases: Mapping[Entry, Diagnosis],
    verdicts: Mapping[Entry, Item],
    entry: Entry,
    advice: Advice,
    is_spared: bool,
) -> Item:
    """The item that stands, itself, where the agent only agrees with it."""
    case, standing = cases[entry], verdicts[entry]
    if standing.decided_by == "agent":
        raise BadAnswerError("it has two verdicts; give one")
    if entry.secret_kinds or "threat" in case.categories or is_spared:
        if advice.verdict == standing.verdict != "TRIM":
            return standing
        raise BadAnswerError(
            "the owner pinned it or chose to keep it"
            if is_spared
            else "the rules decide on an entry that holds a credential or an injection"
        )
    if advice.verdict == standing.verdict == "REMOVE":
        return standing
    if advice.verdict == "KEEP" != standing.verdict:
        why = quoted_reason(snapshot, advice, _SPEAKER)
        return items.keep(case, f"The rules would change it: {standing.why} {why}", question=True)
    if advice.verdict != "KEEP" and case.needed:
        raise BadAnswerError("another entry goes because this one holds its text")
    return checked(snapshot, cases, verdicts, entry, advice, _SPEAKER)
