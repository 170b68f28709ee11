"""Let one tidy or merge run at a time, and tell of the one that does and of those that wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import locked
from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.models.chat import calls_end_within
from memtend.review.model_trim import MOST_SECONDS
from memtend.skills.tidy.choice import open_writer
from memtend.skills.tidy.tidying import Kind, read_waiting

_GLANCE_SECONDS = 0.5  # `is_tidying` holds the lock for a moment


class WaitingTidying(Record, frozen=True):
    id: str
    kind: Kind
    skills: tuple[str, ...]
    summary: str


class TidyState(Record, frozen=True):
    model: str | None
    """The one that a tidy or a merge with a model would call. None if none can be."""
    is_tidying: bool
    warnings: list[str]
    """Why the model in the settings cannot be called."""


def tidy_model(host: Host) -> tuple[str | None, list[str]]:
    """Name the model that a tidy would call. It is opened, but not called."""
    warnings: list[str] = []
    writer = open_writer(host, None, warnings)
    return writer.name if writer else None, warnings


def waiting_tidyings(host: Host) -> list[WaitingTidying]:
    return [WaitingTidying(t.id, t.kind, t.skills, t.summary) for t in read_waiting(host)]


@contextmanager
def only_tidy(host: Host) -> Iterator[None]:
    """Refuse while another is at work, so that a second press of a button is not paid for."""
    busy = MemtendError("ERR_LOCKED", "A tidy is already at work.", "Wait for its proposals.")
    with locked(_lock_path(host), _GLANCE_SECONDS, busy), calls_end_within(MOST_SECONDS):
        yield


def is_tidying(host: Host) -> bool:
    if not _lock_path(host).exists():
        return False
    try:
        with locked(_lock_path(host), seconds=0):
            return False
    except MemtendError:
        return True


def _lock_path(host: Host) -> Path:
    return host.state / "tidy.lock"
