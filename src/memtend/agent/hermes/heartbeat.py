"""What the plugin says of itself from inside Hermes."""

import hashlib
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from memtend.agent.hermes.payload import PLUGIN
from memtend.core.records import Record, load_record
from memtend.hosts.host import Host

NEWEST_TESTED = "0.22.2"


class Heartbeat(Record, frozen=True):
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    hermes: str | None
    """Its version, if it tells."""
    build: str
    """The hash of the plugin's code as it was loaded."""
    lacks: dict[str, str]
    """Each name that this Hermes does not offer, and what is lost without it."""


def heartbeat_path(host: Host) -> Path:
    return host.state / "heartbeat.json"


def read_heartbeat(host: Host) -> Heartbeat | None:
    return load_record(heartbeat_path(host), Heartbeat)


def installed_build(host: Host) -> str:
    sources = sorted((host.home / PLUGIN).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def release_of(version: str | None) -> tuple[int, ...]:
    """Its leading numbers, for comparing. Empty if it has none."""
    found = re.match(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?", version or "")
    return tuple(map(int, found.groups("0"))) if found else ()
