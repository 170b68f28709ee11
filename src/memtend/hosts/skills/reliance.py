"""The notes of which skills a trim relied on.

Each is a file of its own that the trim's event writes, so undoing the trim removes it.
"""

from datetime import date
from pathlib import Path

from memtend.core.records import Record, new_id
from memtend.hosts.host import Host


class Reliance(Record, frozen=True):
    entry: str
    """The entry that was trimmed, by its name at the time."""
    on: date
    skills: tuple[str, ...]


def reliance_folder(host: Host) -> Path:
    return host.state / "relied"


def new_reliance_path(host: Host) -> Path:
    return reliance_folder(host) / f"{new_id()}.json"


def reliance_paths(host: Host) -> list[Path]:
    return sorted(reliance_folder(host).glob("*.json"))
