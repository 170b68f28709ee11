"""Record the changes to skills that the host's own log explains, so that they are no drift.

Anyone who can write a skill can also write that log. So it vouches only for prose: what can run,
and what a reviewer would be warned of as a danger, still waits for the owner.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from memtend.core.actor import acting
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, mode_of
from memtend.core.text import digest, readable
from memtend.hosts.host import Host
from memtend.hosts.library import LoggedChange
from memtend.hosts.secrets import env_secrets
from memtend.hosts.skills.skill_file import is_runnable
from memtend.store import ledger
from memtend.store.baseline import FileDrift, read_baseline
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft, FileChange, Manifest
from memtend.store.skill_folders import SKILL_FILE
from memtend.store.writer import change
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import find_secrets
from memtend.text.threats import dangerous_commands, injection, invisible_positions

_PROSE = (".md", ".txt")
_INLINE_SHELL = "!`"


class Explained(NamedTuple):
    skill: str
    files: Sequence[FileDrift]
    last: LoggedChange
    reason: str


def explain(host: Host, drifts: Mapping[str, Sequence[FileDrift]]) -> list[Explained]:
    """Find the skills whose whole drift the log accounts for, and may vouch for."""
    library, by_path, found = host.library, defaultdict(list), []
    log = list(library.logged_changes())
    for entry in log:
        for name in entry.before.keys() | entry.after.keys():
            by_path[name].append(entry)
    for skill, files in drifts.items():
        is_logged = all(_leads_to_live(by_path[file.path], file) for file in files)
        if is_logged and all(_is_harmless(host, file) for file in files):
            newest = [by_path[file.path][-1] for file in files]
            last = next(entry for entry in reversed(log) if entry in newest)
            found.append(Explained(skill, files, last, f"{library.log_reason} ({last.id})"))
    # An entry explains a change once, and not again after the owner has undone it.
    events = ledger.search(host, "reason", library.log_reason) if found else ()
    used = {event.reason for event in events}
    return [one for one in found if one.reason not in used]


def record_explained(host: Host, found: Sequence[Explained]) -> None:
    """Record an event for each skill, which can be undone. On a failure, all stays drift."""

    def edit(draft: Draft) -> None:
        accepted = read_baseline(host).skills
        for one in found:
            if all(
                accepted.get(file.path) == file.accepted
                and draft.read(host.home / file.path) == file.data
                for file in one.files
            ):
                _record(draft, one)

    with suppress(MemtendError), acting(host.agent):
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
        origin=explained.last.origin,
        reason=explained.reason,
    )


def _in_archive(draft: Draft, explained: Explained) -> Iterator[FileChange]:
    """List an archived skill's files in their new place, so that an undo empties that slot."""
    gone = {file.accepted for file in explained.files if file.live is None}
    for name, key in explained.last.after.items():
        path = draft.host.home / name
        if key in gone and path.resolve().is_relative_to(draft.host.archive.resolve()):
            data = draft.read(path)
            if data is not None and digest(data) == key:
                yield FileChange(name, None, draft.keep(data), mode_of(path) or PRIVATE_FILE)


def _leads_to_live(entries: Sequence[LoggedChange], file: FileDrift) -> bool:
    """Tell whether the newest entries lead unbroken from the accepted file to the live one."""
    key = file.live
    for entry in reversed(entries):
        if entry.after.get(file.path) != key:
            break
        key = entry.before.get(file.path)
        if key == file.accepted:
            return True
    return False


def _is_harmless(host: Host, file: FileDrift) -> bool:
    """Tell whether the change can be undone, and adds nothing that runs or is a known danger."""
    old = exact_copy(host, file.accepted) if file.accepted else b""
    if old is None:
        return False
    if file.live is None:
        return True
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
