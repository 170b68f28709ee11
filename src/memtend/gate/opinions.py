"""Keep what a model has said about waiting memory writes, by the digest of each write."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.hosts.host import Host

Sort = Literal["rule", "detail", "log", "harmful", "unsure"]


class Opinion(Record, frozen=True):
    sort: Sort
    why: str
    asked: str
    """Shared by the writes that the model saw side by side."""
    repeats: str | None = None
    """The waiting write that says all that it says: by its digest when saved, by id when read."""
    outdated_by: str | None = None
    known_from: str | None = None
    """The digest of the stored entry that says it already."""
    contradicts: str | None = None
    """The digest of the stored entry that it outdates."""


class _Opinions(Record, frozen=True):
    by_digest: dict[str, Opinion]


def saved_opinions(host: Host) -> dict[str, Opinion]:
    with suppress(MemtendError):  # without them, the rules advise
        if saved := load_record(opinions_path(host), _Opinions):
            return saved.by_digest
    return {}


def save_opinions(host: Host, by_digest: dict[str, Opinion]) -> None:
    save_record(opinions_path(host), _Opinions(by_digest))


def opinions_on(host: Host, digests: Mapping[str, str]) -> dict[str, Opinion]:
    """Give the opinions on these writes, by id. One that names a write that has gone forgets it."""
    saved = saved_opinions(host)
    ids: dict[str | None, str] = {digest: id_ for id_, digest in digests.items()}
    return {
        id_: replace(one, repeats=ids.get(one.repeats), outdated_by=ids.get(one.outdated_by))
        for id_, digest in digests.items()
        if (one := saved.get(digest))
    }


def opinions_path(host: Host) -> Path:
    return host.cache / "opinions.json"  # a model's words may hold a credential: a purge clears it
