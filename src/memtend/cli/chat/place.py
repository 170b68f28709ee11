"""Keep each sender's place: what they are reading, and what has reached them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import field
from msgspec.structs import replace

from memtend.cli.chat.lines import Line
from memtend.cli.chat.pages import Cut, key_of
from memtend.client import Client
from memtend.core.errors import MemtendError
from memtend.core.files import locked
from memtend.core.records import Record, load_record, save_record


class Reply(NamedTuple):
    """What a verb answers: some lines, and then perhaps a view."""

    lines: Sequence[Line] = ()
    view: str = ""
    args: Sequence[str] = ()
    """For the view. They are saved, so they are keys or redacted words."""


class Reading(Record, frozen=True):
    """A reply that is not yet all sent. Its view is made anew for each page."""

    view: str = ""
    args: tuple[str, ...] = ()
    preface: str = ""
    """The reply's own lines, redacted, until they are sent."""
    sent: frozenset[str] = frozenset()
    cut: Cut | None = None
    pages: int = 0
    verb: str = ""
    """The slow verb that this is the result of."""


class Place(Record, frozen=True):
    main: Reading | None = None
    """The list, the advice or the proposal. It stays open while its items are decided."""
    aside: Reading | None = None
    """Any other long reply. `next` finishes it first."""
    result: Reading | None = None
    """Of slow work, until it is asked for."""
    last_opened: str = ""
    """The view of the latest main reading, also once it is finished."""
    seen: dict[str, str] = field(default_factory=dict)
    """By key, the digest of what was sent in full. It is empty if only a summary was."""
    begun: frozenset[str] = frozenset()
    """The keys of the changes whose diffs were asked for."""


@dataclass
class Chat:
    """One sender's side of the conversation, while a message is answered."""

    client: Client
    place: Place

    def update(self, **fields: object) -> None:
        self.place = replace(self.place, **fields)

    def mark(self, marks: Mapping[str, str]) -> None:
        seen = self.place.seen
        self.update(seen=seen | {key: new or seen.get(key, "") for key, new in marks.items()})

    def forget(self, prefix: str, but: Collection[str] = ()) -> None:
        """Drop the marks of one family, so that the file holds only what can still be decided."""
        seen = self.place.seen.items()
        self.update(seen={k: v for k, v in seen if k in but or not k.startswith(prefix)})


@contextmanager
def chat_with(client: Client, sender: str | None) -> Iterator[Chat]:
    """Hold the sender's place, so that two quick messages are answered in turn."""
    path = _path(client, sender)
    with locked(path.with_suffix(".lock")):
        chat = Chat(client, before := _read(path))
        yield chat
        if chat.place != before:
            # What was decided must still be told. Less then counts as seen, which is safe.
            with suppress(OSError):
                save_record(path, chat.place)


def unsigned_place(client: Client, sender: str) -> Place | None:
    """Give the place of the messages that name no sender, if it was used after this sender's."""
    theirs, unsigned = _path(client, sender), _path(client, None)
    if not unsigned.exists():
        return None
    is_later = not theirs.exists() or unsigned.stat().st_mtime_ns > theirs.stat().st_mtime_ns
    return _read(unsigned) if is_later else None


def _path(client: Client, sender: str | None) -> Path:
    account = sender and sender.partition(" (")[0]  # the display name after it can change
    return client.host.state / "chat" / f"{key_of(account)}.json"


def _read(path: Path) -> Place:
    try:
        return load_record(path, Place) or Place()
    except MemtendError:  # a place is no loss, and a phone cannot mend a file
        return Place()
