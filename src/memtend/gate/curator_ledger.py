"""Changes to skills that Hermes's curator ledger explains are recorded, and so are no drift.

Anyone who can write a skill can also write that ledger. So it vouches only for prose: what can run,
and what a reviewer would be warned of as a danger, still waits for the owner.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

import msgspec

from memtend.core import limits
from memtend.core.actor import acting
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, mode_of, read_bytes
from memtend.core.text import digest, readable
from memtend.gate.runnable import is_runnable
from memtend.hosts.hermes import pending
from memtend.hosts.host import Host
from memtend.hosts.secrets import env_secrets
from memtend.store import ledger
from memtend.store.baseline import FileDrift, read_baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft, FileChange, Manifest
from memtend.store.skill_folders import SKILL_FILE
from memtend.store.writer import change
from memtend.text.diff import changed_lines
from memtend.text.hazards import dangerous_commands
from memtend.text.secrets.find import find_secrets
from memtend.text.threats import injection, invisible_positions

_ORIGINS = {"curator": pending.BACKGROUND, "user": pending.FOREGROUND}
_PROSE = (".md", ".txt")
_INLINE_SHELL = "!`"
_REASON = "applied by Hermes, says its curator ledger"


class _File(msgspec.Struct):
    path: str
    sha256: str


class _Line(msgspec.Struct):
    id: str
    actor: str = ""
    before: tuple[_File, ...] = ()
    after: tuple[_File, ...] = ()


class _Entry(NamedTuple):
    number: int
    line: _Line
    before: dict[str, str]
    """Hashes, by stored path."""
    after: dict[str, str]


class Explained(NamedTuple):
    skill: str
    files: Sequence[FileDrift]
    last: _Entry

    @property
    def reason(self) -> str:
        return f"{_REASON} ({pending.safe_label(self.last.line.id)})"


def explain(host: Host, drifts: Mapping[str, Sequence[FileDrift]]) -> list[Explained]:
    """The skills whose whole drift the ledger accounts for, and may vouch for."""
    by_path = _read_ledger(host)
    found = []
    for skill, files in drifts.items():
        entries = [_last_of_chain(by_path.get(file.path, ()), file) for file in files]
        if all(entries) and all(_is_harmless(host, file) for file in files):
            found.append(
                Explained(skill, files, max(filter(None, entries), key=lambda e: e.number))
            )
    # An entry explains a change once, and not again after the owner has undone it.
    used = {event.reason for event in ledger.search(host, "reason", _REASON)} if found else ()
    return [one for one in found if one.reason not in used]


def record_explained(host: Host, found: Sequence[Explained]) -> None:
    """One event for each skill, which an undo takes back. On a failure, it all stays drift."""

    def edit(draft: Draft) -> None:
        accepted = read_baseline(host).skills
        for one in found:
            if all(
                accepted.get(file.path) == file.accepted
                and draft.read(host.home / file.path) == file.data
                for file in one.files
            ):
                _record(draft, one)

    with suppress(MemtendError), acting("hermes"):
        change(host, edit)


def _record(draft: Draft, explained: Explained) -> None:
    host, changes = draft.host, []
    for file in explained.files:
        before = exact_copy(host, file.accepted) if file.accepted else None
        mode = mode_of(host.home / file.path) or PRIVATE_FILE
        changes.append(FileChange(file.path, draft.keep(before), draft.keep(file.data), mode))
    draft.record_landed(
        "skills.write",
        explained.skill.rpartition("/")[2],
        Manifest((*changes, *_in_archive(draft, explained)), is_landed=True),
        origin=_ORIGINS.get(explained.last.line.actor, pending.AGENT),
        reason=explained.reason,
    )


def _in_archive(draft: Draft, explained: Explained) -> Iterator[FileChange]:
    """Where the skill's files went if it was archived, so that an undo empties that slot."""
    gone = {file.accepted for file in explained.files if file.live is None}
    for name, key in explained.last.after.items():
        path = draft.host.home / name
        if key in gone and path.resolve().is_relative_to(draft.host.archive.resolve()):
            data = draft.read(path)
            if data is not None and digest(data) == key:
                yield FileChange(name, None, draft.keep(data), mode_of(path) or PRIVATE_FILE)


def _last_of_chain(entries: Sequence[_Entry], file: FileDrift) -> _Entry | None:
    """The newest entry, if it and those before it lead unbroken from accepted to live."""
    key = file.live
    for entry in reversed(entries):
        if entry.after.get(file.path) != key:
            break
        key = entry.before.get(file.path)
        if key == file.accepted:
            return entries[-1]
    return None


def _is_harmless(host: Host, file: FileDrift) -> bool:
    """Whether the change can be undone, and adds nothing that runs or that is a known danger."""
    old = exact_copy(host, file.accepted) if file.accepted else b""
    if old is None or file.live is None:
        return old is not None
    before, after = readable(old) or "", readable(file.data)
    if after is None or not file.path.endswith(_PROSE) or "/scripts/" in file.path:
        return False
    if file.path.endswith(SKILL_FILE) and (is_runnable(before) or is_runnable(after)):
        return False
    added = "\n".join(changed_lines(before, after)[1])
    if find_secrets(added, env_secrets(host)):
        return False
    signs = (injection, dangerous_commands, invisible_positions)
    return _INLINE_SHELL not in added and not any(sign(added) for sign in signs)


def _read_ledger(host: Host) -> dict[str, list[_Entry]]:
    """The entries that name each file, oldest first. An unreadable line explains nothing."""
    data = None
    with suppress(MemtendError, OSError):
        data = read_bytes(host.skills / ".curator_ledger.jsonl", limits.STATE_FILE_BYTES)
    homes = [f"{home.as_posix()}/" for home in (host.home, host.home.resolve())]

    def by_name(files: Sequence[_File]) -> dict[str, str]:
        paths = ((PurePath(file.path).as_posix(), file.sha256) for file in files)
        return {p.removeprefix(h): key for p, key in paths for h in homes if p.startswith(h)}

    by_path = defaultdict(list)
    for number, text in enumerate((data or b"").splitlines()):
        with suppress(ValueError, RecursionError):
            line = msgspec.json.decode(text, type=_Line)
            entry = _Entry(number, line, by_name(line.before), by_name(line.after))
            for name in entry.before.keys() | entry.after.keys():
                by_path[name].append(entry)
    return by_path
