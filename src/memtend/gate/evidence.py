"""Keep why a self-heal patch was written, and how it did when tried.

It is kept apart from the staged write, so that whoever can stage one cannot also vouch for it.
"""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.hosts.host import Host

NO_CALL = "a plain skill has no call to repeat"


class Trial(Record, frozen=True):
    passed: bool
    output: str
    at: datetime


class Evidence(Record, frozen=True):
    error: str | None
    """None if the write mends no recorded failure."""
    trial: Trial | None
    untried: str | None = None
    """Why there is no trial."""
    digest: str = ""
    """Of the change that was tried."""


def save_evidence(host: Host, record_id: str, evidence: Evidence) -> None:
    save_record(_folder(host) / f"{record_id}.json", evidence)


def read_evidence(host: Host, digests: dict[str, str]) -> dict[str, Evidence]:
    """Read the evidence for these staged writes, by id. A trial of other text does not count."""
    found = {}
    names = os.listdir(_folder(host)) if _folder(host).is_dir() else []
    for record_id in digests.keys() & {name.removesuffix(".json") for name in names}:
        with suppress(MemtendError):
            if evidence := load_record(_folder(host) / f"{record_id}.json", Evidence):
                changed = replace(evidence, trial=None, untried="the skill has changed since")
                found[record_id] = evidence if evidence.digest == digests[record_id] else changed
    return found


def _folder(host: Host) -> Path:
    return host.state / "evidence"
