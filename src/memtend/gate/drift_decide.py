"""Accept an outside change, or put back what was there before it."""

from collections.abc import Sequence
from pathlib import Path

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
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.contents import file_name
from memtend.hosts.host import Host
from memtend.store.baseline import FileDrift, read_baseline
from memtend.store.baseline_record import Baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft, FileChange
from memtend.store.ledger import EntryChange
from memtend.store.watched import is_credential_file, root_holding
from memtend.store.writer import change


class Settled(Record, frozen=True):
    events: tuple[str, ...]
    settled: tuple[str, ...]
    warnings: tuple[str, ...]


def settle_drift(
    host: Host, wanted: Sequence[str] | None, *, accept: bool, expect: str | None = None
) -> Settled:
    """Accept or revert these changes, or with None all. Each must be as it was shown.

    `expect` is the digest of the diff that was read, in place of the one last shown.
    """
    stale: dict[str, str] = {}
    chosen: list[str] = []

    def edit(draft: Draft) -> list[str]:
        warnings = []
        baseline = read_baseline(host)
        findings, seen = compare(host, baseline), last_seen(host, GROUP)
        names = list(findings) if wanted is None else _named(findings, wanted)
        seen = seen if expect is None else dict.fromkeys(names, expect)
        drifts = [describe(host, name, findings[name], clock.now()) for name in names]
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
            elif accept:
                _accept_files(draft, name, files_of(finding))
            else:
                warnings += _revert_files(draft, name, files_of(finding), baseline)
        chosen[:] = names
        return warnings

    try:
        written = change(host, edit)
    finally:
        remember(host, GROUP, shown=stale)
    settled = tuple(chosen)
    remember(host, GROUP, gone=settled)
    return Settled(written.event_ids, settled, (*written.result, *written.warnings))


def _named(findings: dict[str, Finding], wanted: Sequence[str]) -> list[str]:
    """Find the wanted changes, and add to the findings each part of one that is among them."""
    drifts = [found for found in findings.values() if isinstance(found, MemoryDrift)]
    parts = {name: part for drift in drifts for name, part in parts_of(drift).items()}
    names = choose([*findings, *parts], wanted)
    findings |= parts
    return [name for name in names if name not in parts or parts[name].store not in names]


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


def _revert_files(
    draft: Draft, name: str, files: Sequence[FileDrift], baseline: Baseline
) -> list[str]:
    """Put the accepted files back. Give a warning for each file of credentials that stays."""
    home = draft.host.home
    private = (file for file in files if is_credential_file(file.path))
    uncopied = [f for f in private if f.accepted and exact_copy(draft.host, f.accepted) is None]
    problems = [f"{home / file.path} is for credentials, so it has no copy." for file in uncopied]
    way_out = "Mend it by hand, then accept that."
    if not (files := [file for file in files if file not in uncopied]):
        raise MemtendError("ERR_STORAGE", problems[0], way_out)
    for file in files:
        if file.accepted is None and file.path in baseline.inherited:
            raise MemtendError(
                "ERR_STORAGE",
                f"{name} was there before its folder was watched, so it has no earlier text.",
                "Accept it, or remove it with: memtend skills delete",
            )
        path = home / file.path
        root = _folder_of_page(draft.host, file.path) or _root_of(
            home, file.path, baseline.skill_roots
        )
        data = exact_copy(draft.host, file.accepted) if file.accepted else None
        is_linked = _is_linked(draft.host, path, root)
        if is_linked or (file.accepted and data is None):
            why = "is reached through a symbolic link" if is_linked else "has no exact copy"
            raise MemtendError("ERR_STORAGE", f"{path} {why}, so it cannot be reverted.", way_out)
        if mode := baseline.modes.get(file.path):
            draft.write(path, data, mode, sets_mode=data is not None)
        else:  # an earlier release kept no modes
            draft.write(path, data, 0o700 if (data or b"").startswith(b"#!") else PRIVATE_FILE)
        draft.remove_if_empty(path.parent, root)
    kept = (home / file.path for file in files if file.accepted)
    for folder in sorted({folder for path in kept for folder in path.parents}):
        if not folder.exists() and (mode := baseline.modes.get(draft.host.name_of(folder))):
            draft.change_folder(folder, mode, is_made=True)
    draft.record("drift.revert", name)
    return [f"{problem} {way_out}" for problem in problems]


def _is_linked(host: Host, path: Path, root: Path) -> bool:
    """Tell whether a write would go elsewhere. A project's document may be another's alias."""
    real = path.resolve()
    if host.project and host.is_document(host.name_of(path)) and real.suffix.lower() == ".md":
        return False
    return real != root.resolve() / path.relative_to(root)


def _folder_of_page(host: Host, name: str) -> Path | None:
    """Give the folder of notes that holds a file, or that of a project's document."""
    path = host.home / name
    if folder := next((f for f in host.note_folders if name.startswith(f"{f}/")), None):
        return host.home / folder
    return (
        path.parent if host.project and path.name != "SKILL.md" and host.is_document(name) else None
    )


def _root_of(home: Path, name: str, skill_roots: Sequence[str]) -> Path:
    """Give the watched folder that holds the file."""
    if root := root_holding(name, skill_roots):
        return home / root
    if Path(name).is_absolute():
        return Path(name).parent
    return home / name.partition("/")[0] if "/" in name else home
