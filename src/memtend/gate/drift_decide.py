"""Accept an outside change, or put back what was there before it."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, mode_of
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.gate.drift import (
    GROUP,
    Finding,
    MemoryDrift,
    choose,
    compare,
    describe,
    files_of,
    parts_of,
)
from memtend.gate.drift_entries import let_go, revert_loss, revert_page
from memtend.gate.drift_files import revert_files
from memtend.gate.drift_pages import LostEntry, Page
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.contents import file_name
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store.baseline import FileDrift, read_baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft, FileChange
from memtend.store.ledger import REQUEST, EntryChange
from memtend.store.writer import change


class Settled(Record, frozen=True):
    events: tuple[str, ...]
    settled: tuple[str, ...]
    warnings: tuple[str, ...]
    requested: tuple[str, ...] = ()
    """Those of them that the agent was asked to reverse, as it regenerates the file."""


def settle_drift(
    host: Host, wanted: Sequence[str] | None, *, accept: bool, expect: str | None = None
) -> Settled:
    """Accept or revert these changes, or with None all. Each must be as it was shown.

    `expect` is the digest of the diff that was read, in place of the one last shown.
    """
    stale: dict[str, str] = {}
    chosen: list[str] = []
    requested: set[str] = set()

    def edit(draft: Draft) -> list[str]:
        warnings = []
        baseline = read_baseline(host)
        findings, seen = compare(host, baseline), last_seen(host, GROUP)
        names = list(findings) if wanted is None else _named(findings, wanted)
        seen = seen if expect is None else dict.fromkeys(names, expect)
        known = secrets_of(host)
        drifts = [describe(host, name, findings[name], clock.now(), known) for name in names]
        if changed := [drift for drift in drifts if seen.get(drift.id) != drift.digest]:
            stale.update({drift.id: drift.digest for drift in changed})
            raise MemtendError(
                "ERR_STALE",
                "You have not seen this as it is now:",
                "If that is right, run the command again.",
                data={"diff": "\n".join(drift.diff for drift in changed)},
            )
        for name in names:
            finding = findings[name]
            if isinstance(finding, MemoryDrift) and name != finding.store and not accept:
                finding = _in_draft(draft, finding)
            if isinstance(finding, MemoryDrift) and accept:
                entries = _entry_changes(finding.accepted, list(finding.live))
                draft.record("drift.accept", finding.store, (), entries=entries)
            elif isinstance(finding, MemoryDrift):
                _revert_memory(draft, finding)
            elif isinstance(finding, LostEntry) and accept:
                let_go(draft, *finding)
            elif accept:
                _accept_files(draft, name, files_of(finding))
            elif isinstance(finding, list):
                warnings += revert_files(draft, name, finding, baseline)
                draft.record("drift.revert", name)
            elif isinstance(finding, Page):
                warnings += revert_page(draft, finding, baseline)
            else:
                warnings += revert_loss(draft, *finding, baseline)
            if draft.events and draft.events[-1].action == REQUEST:
                _accept_beside_request(draft, name, finding)
                requested.add(name)
        chosen[:] = names
        return warnings

    try:
        written = change(host, edit)
    finally:
        remember(host, GROUP, shown=stale)
    settled = tuple(chosen)
    remember(host, GROUP, gone=settled)
    warnings = (*dict.fromkeys(written.result), *written.warnings)
    # One event for each change. The acceptance beside a request is undone with that.
    events = tuple(event.id for event in written.events if event.group in (None, event.id))
    return Settled(events, settled, warnings, tuple(sorted(requested)))


def _accept_beside_request(draft: Draft, name: str, finding: Finding) -> None:
    """Stop reporting a change that the agent was asked to reverse, until that is withdrawn."""
    if isinstance(finding, LostEntry):
        let_go(draft, *finding)
    else:
        _accept_files(draft, name, files_of(finding))
    group = draft.events[-2].id
    draft.events[-2:] = (replace(event, group=group) for event in draft.events[-2:])


def _named(findings: dict[str, Finding], wanted: Sequence[str]) -> list[str]:
    """Find the wanted changes, and add to the findings each part of one that is among them."""
    parts: dict[str, Finding] = {}
    wholes: dict[str, str] = {}
    for name, found in findings.items():
        own: dict[str, Finding] = {}
        if isinstance(found, MemoryDrift):
            own |= parts_of(found)
        elif isinstance(found, Page):
            own |= {id_: LostEntry(found, loss) for id_, loss in found.losses.items()}
        parts |= own
        wholes |= dict.fromkeys(own, name)
    names = choose([*findings, *parts], wanted)
    findings |= parts
    return [name for name in names if wholes.get(name) not in names]


def _in_draft(draft: Draft, part: MemoryDrift) -> MemoryDrift:
    """Lay a part over the file as the parts that were reverted before it have left it."""
    live = {digest(text): text for text in draft.read_memory(part.store).parts}
    accepted = [key for key in live if key in part.accepted or key not in part.live]
    for at, key in enumerate(part.accepted):
        if key not in part.live:
            accepted.insert(at, key)
    return MemoryDrift(part.store, accepted, live)


def _entry_changes(old: Sequence[str], new: Sequence[str]) -> list[EntryChange]:
    gone = [EntryChange(key, None, at + 1, at) for at, key in enumerate(old) if key not in new]
    added = [EntryChange(None, key, at + 1, at) for at, key in enumerate(new) if key not in old]
    return gone + added


def _revert_memory(draft: Draft, drift: MemoryDrift) -> None:
    texts = {}
    for key in drift.accepted:
        data = drift.live[key].encode() if key in drift.live else exact_copy(draft.host, key)
        if data is None:
            raise MemtendError(
                "ERR_STORAGE",
                f"An entry that left {file_name(drift.store)} held a credential, "
                "so it has no exact copy.",
                "Mend the file by hand, then accept that. memtend recall finds the rest of it.",
            )
        texts[key] = data.decode()
    for key, text in drift.live.items():
        if key not in texts:
            draft.keep(text)
    draft.write_memory(drift.store, draft.read_memory(drift.store).with_parts(list(texts.values())))
    draft.record("drift.revert", drift.store, entries=_entry_changes(list(drift.live), list(texts)))


def _accept_files(draft: Draft, name: str, files: Sequence[FileDrift]) -> None:
    changes = []
    for file in files:
        path = draft.host.home / file.path
        if file.live and file.data is not None:
            draft.uncopied[file.live] = path
        mode = mode_of(path) or PRIVATE_FILE
        changes.append(FileChange(file.path, file.accepted, file.live, mode))
    draft.record("drift.accept", name, changes)
