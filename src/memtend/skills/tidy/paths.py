"""Where changes to skills wait. Every audit counts them, so this imports next to nothing."""

from pathlib import Path

from memtend.hosts.host import Host


def waiting_path(host: Host, id_: str) -> Path:
    return host.state / "tidy" / f"{id_}.json"


def rejection_path(host: Host, id_: str) -> Path:
    return host.state / "tidy" / "rejected" / f"{id_}.json"


def waiting_ids(host: Host) -> list[str]:
    """List the ids that wait. Ids come only from here, so a typed one cannot name another file."""
    return sorted(path.stem for path in host.state.glob("tidy/*.json") if path.stem.isalnum())
