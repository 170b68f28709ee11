"""A proposed change to skills, and the files in which it waits or is remembered as rejected."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.gate.cautions import Caution
from memtend.hosts.host import Host
from memtend.hosts.state import own_files
from memtend.skills.tidy.paths import waiting_ids, waiting_path

Kind = Literal["repair", "merge", "slim", "retire"]
_NOT_ASKED_AGAIN = timedelta(days=180)


class Tidying(Record, frozen=True):
    """Folders are given by their stored paths, and files by their names within `folder`."""

    id: str
    kind: Kind
    skills: tuple[str, ...]
    """The skill that is written comes first."""
    summary: str
    created_at: datetime
    origin: str
    folder: str | None = None
    files: Mapping[str, str] = {}
    copies: Mapping[str, str] = {}
    """Files that come along unchanged, each with the stored path of its source."""
    moved: Mapping[str, str] = {}
    """The name that each file of an absorbed skill has in the heir, by its stored path."""
    leaving: tuple[str, ...] = ()
    """The folders to archive."""
    bases: Mapping[str, str] = {}
    """The fingerprint of each folder that it was worked out from. Empty for idle skills."""
    seal: str = ""
    """The hash of `files`, which a purge of a credential would break."""
    notes: tuple[str, ...] = ()
    cautions: tuple[Caution, ...] = ()
    """What the owner should weigh. Like the notes, they hold no secret."""

    @property
    def questions(self) -> list[str]:
        """Keys for what it asks, so that a rejection is not asked again while the skills stay."""
        if self.kind == "retire":
            return [question_of("retire", {folder: ""}) for folder in self.leaving]
        return [question_of(self.kind, self.bases)]


class Rejection(Record, frozen=True):
    at: datetime
    questions: tuple[str, ...]


def question_of(kind: Kind, bases: Mapping[str, str]) -> str:
    return seal_of({"": kind, **bases})[:16]


def seal_of(files: Mapping[str, str]) -> str:
    return digest(msgspec.json.encode(files, order="sorted"))


def read_tidying(host: Host, id_: str) -> Tidying:
    tidying = load_record(waiting_path(host, id_), Tidying) if id_.isalnum() else None
    if tidying is None:
        problem = "That change to skills no longer waits."
        raise MemtendError("ERR_NOT_FOUND", problem, "See: memtend review")
    return msgspec.structs.replace(tidying, id=id_)


def read_waiting(host: Host) -> list[Tidying]:
    """Read those that can be read, oldest first."""
    found = []
    for id_ in waiting_ids(host):
        with suppress(MemtendError):
            found.append(read_tidying(host, id_))
    return sorted(found, key=lambda tidying: tidying.created_at)


def save_waiting(host: Host, tidyings: Sequence[Tidying], dropped: Sequence[str] = ()) -> None:
    """Put these in the queue, and take out the `dropped` ids."""
    with own_files(host):
        for tidying in tidyings:
            save_record(waiting_path(host, tidying.id), tidying)
        for id_ in dropped:
            waiting_path(host, id_).unlink(missing_ok=True)


def rejected_questions(host: Host, now: datetime) -> Iterator[str]:
    for path in host.state.glob("tidy/rejected/*.json"):
        with suppress(MemtendError):
            rejection = load_record(path, Rejection)
            if rejection and now - rejection.at < _NOT_ASKED_AGAIN:
                yield from rejection.questions
