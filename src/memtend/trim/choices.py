"""Keep the owner's choices: pins, keeps and the hold."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from memtend.core.records import Record, decode_record, encode_record, load_record, save_record
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.state import own_files
from memtend.store.copies import stored_copy
from memtend.store.draft import Draft, FileChange
from memtend.text.secrets.find import redact
from memtend.trim.entry import Entry

_SAME_ENTRY = 0.6


class Pin(Record, frozen=True):
    digest: str
    text: str
    """Redacted. It lets the pin follow its entry when the agent rewords it."""


class Choices(Record, frozen=True):
    pins: tuple[Pin, ...] = ()
    keeps: tuple[str, ...] = ()
    """The `keep_key` of each kept entry. A changed entry has another, and is judged anew."""
    hold: str | None = None
    latest_proposal: str | None = None
    rejected_proposals: tuple[str, ...] = ()
    """Those that format 1 closed without an event in the ledger."""

    def pinned(self, entries: Sequence[Entry]) -> set[Entry]:
        return {entry for pin in self.pins if (entry := _follow(pin, entries))}


def keep_key(store: str, digest: str) -> str:
    return f"{store}:{digest}"


def read_choices(host: Host) -> Choices:
    return load_record(_path(host), Choices) or Choices()


def update_choices(host: Host, update: Callable[[Choices], Choices]) -> Choices:
    with own_files(host):
        choices = update(read_choices(host))
        save_record(_path(host), choices)
    return choices


def change_keeps(draft: Draft, added: Iterable[str], removed: Collection[str] = ()) -> bool:
    """Change the keeps as part of the draft's next event. Tell whether that changes anything."""
    path = _path(draft.host)
    choices = _decoded(draft.read(path), path)
    keeps = tuple(key for key in dict.fromkeys((*choices.keeps, *added)) if key not in removed)
    if keeps != choices.keeps:
        draft.write(path, encode_record(replace(choices, keeps=keeps)))
    return keeps != choices.keeps


def reverse_keeps(draft: Draft, change: FileChange) -> None:
    """Take back the keeps that an event added or lifted, and no other choice."""
    copies = (key and stored_copy(draft.host, key) for key in (change.before, change.after))
    before, after = (_decoded(data or None, _path(draft.host)).keeps for data in copies)
    change_keeps(draft, (key for key in before if key not in after), set(after) - set(before))


def _decoded(data: bytes | None, path: Path) -> Choices:
    return decode_record(data, Choices, path) if data else Choices()


def set_hold(host: Host, reason: str | None) -> str | None:
    """Pause trim proposals for a migration, or with None resume them."""
    stored = reason and redact(printable(reason), secrets_of(host))
    return update_choices(host, lambda choices: replace(choices, hold=stored)).hold


def set_pins(
    host: Host, entries: Sequence[Entry], names: Sequence[str], is_pinned: bool
) -> list[Entry]:
    """Pin or unpin the named ones among the live entries, and give all that are pinned now."""
    chosen = [entry for entry in entries if entry.name in names]

    def update(choices: Choices) -> Choices:
        others = [pin for pin in choices.pins if _follow(pin, entries) not in chosen]
        new = [Pin(entry.digest, entry.shown) for entry in chosen if is_pinned]
        released = {keep_key(entry.store, entry.digest) for entry in chosen}
        keeps = tuple(key for key in choices.keeps if key not in released)
        return replace(choices, pins=(*others, *new), keeps=keeps)

    choices = update_choices(host, update) if chosen else read_choices(host)
    pinned = choices.pinned(entries)
    return [entry for entry in entries if entry in pinned]


def _follow(pin: Pin, entries: Sequence[Entry]) -> Entry | None:
    """Find the pinned entry, or the one that it was reworded into."""
    if exact := next((entry for entry in entries if entry.digest == pin.digest), None):
        return exact
    from memtend.text.terms import coverage, terms_in

    terms = terms_in(pin.text)
    closest = max(entries, key=lambda entry: coverage(terms, entry.body.terms), default=None)
    return closest if closest and coverage(terms, closest.body.terms) >= _SAME_ENTRY else None


def _path(host: Host) -> Path:
    return host.state / "choices.json"
