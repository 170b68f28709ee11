"""Remember the versions of memtend's own skill, for an agent whose projects all share it.

Only one project's history records an install, and the others must not take it for drift.
"""

from contextlib import suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.state import state_outside


class _Versions(Record, frozen=True):
    path: str
    keys: tuple[str | None, ...]
    """The hash of each text that we wrote, the last one last. None is no file."""


def note_own_skill(host: Host, path: Path, text: bytes | None) -> None:
    if host.hooks_file:
        key, known = None if text is None else digest(text), _read(host)
        earlier = (old for old in (known.keys if known else (None,)) if old != key)
        save_record(_path(host), _Versions(host.name_of(path), (*earlier, key)))


def is_own_change(host: Host, name: str, accepted: str | None, live: str | None) -> bool:
    """Tell whether a file went from one of our versions to the one that we wrote last."""
    known = _read(host) if host.hooks_file and name.endswith("/SKILL.md") else None
    return bool(
        known and known.path == name and accepted in known.keys and (live,) == known.keys[-1:]
    )


def _read(host: Host) -> _Versions | None:
    with suppress(MemtendError):  # the change then shows as drift
        return load_record(_path(host), _Versions)
    return None


def _path(host: Host) -> Path:
    return state_outside(host.agent, host.home.resolve()) / "own-skill.json"
