"""Remember a skill's last failed call and its last good one, for healing."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.state import own_files
from memtend.skills.library import Library
from memtend.skills.running.failure import Failure


class Incident(Record, frozen=True):
    at: datetime
    digest: str
    """Of the SKILL.md. Once that has changed, the incident is closed."""
    arguments: dict[str, Any]
    failure: Failure


class Health(Record, frozen=True):
    incident: Incident | None = None
    attempts: int = 0
    """To heal it, since it last ran well."""
    shape: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    arguments: dict[str, Any] | None = None
    """Of the good call whose reply had that shape."""


def read_health(host: Host, name: str) -> Health:
    with suppress(MemtendError):  # the next run writes it anew
        return load_record(_path(host, name), Health) or Health()
    return Health()


def update_health(host: Host, name: str, update: Callable[[Health], Health]) -> None:
    with suppress(OSError), own_files(host):  # a read-only host can still run its skills
        health = read_health(host, name)
        if (updated := update(health)) != health:
            save_record(_path(host, name), updated)


def open_incident(library: Library, entry: Entry) -> Incident | None:
    incident = read_health(library.host, entry.name).incident
    return incident if incident and incident.digest == entry.digest else None


def _path(host: Host, name: str) -> Path:
    return host.state / "runs" / f"{digest(name)[:16]}.json"
