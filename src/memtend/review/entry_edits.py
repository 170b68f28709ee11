"""Let the owner rewrite, remove or pin one stored entry, with no proposal."""

from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest, unix_lines
from memtend.gate.decide import Decided
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.hosts.secrets import known_secrets
from memtend.hosts.staged import safe_label
from memtend.judge.passage import Passage, lost_facts
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange
from memtend.store.writer import change
from memtend.text.diff import entries_diff
from memtend.text.secrets.find import PLACEHOLDER, redact
from memtend.trim.choices import set_pins
from memtend.trim.entry import entry_name, unsafe_text
from memtend.trim.snapshot import read_entries
from memtend.trim.team import team_warnings


class ShownEntry(NamedTuple):
    """An entry as it was displayed. If its number has changed since, its digest finds it."""

    store: str
    number: int
    digest: str


class Rewritten(Record, frozen=True):
    diff: str
    dropped: tuple[str, ...]
    """The hard facts that the new text lacks."""


def preview_rewrite(host: Host, entry: ShownEntry, text: str) -> Rewritten:
    file, position = _locate(Draft(host), entry)
    old, new = file.entries[position], _checked(host, entry.store, file, position, text)
    secrets = known_secrets(host, file.parts)
    before = Passage(redact(old, secrets).replace(PLACEHOLDER, " "))
    diff = entries_diff([old], [new], host.path_of(entry.store), secrets)
    return Rewritten(diff, tuple(lost_facts(before, Passage(new))))


def edit_entry(host: Host, entry: ShownEntry, text: str | None) -> Decided:
    """Put `text` in the entry's place, or with None remove it. Recall still finds the old text."""

    def edit(draft: Draft) -> str:
        file, position = _locate(draft, entry)
        new = None if text is None else _checked(host, entry.store, file, position, text)
        if new != file.entries[position]:
            before, after = draft.keep(file.entries[position]), draft.keep(new)
            draft.write_memory(entry.store, file.edited({position: new}))
            made = EntryChange(before, after, position + 1, position)
            draft.record("memory.rewrite" if new else "memory.remove", entry.store, entries=[made])
        return entry_name(entry.store, position + 1)

    written = change(host, edit)
    warnings = (*written.warnings, *team_warnings(host, [entry.store] if written.events else []))
    return Decided(written.event_ids, (written.result,), (), warnings)


def pin_entry(host: Host, entry: ShownEntry, *, is_pinned: bool) -> None:
    """Pin or unpin it. Either also lifts a keep."""
    entries = read_entries(host)
    own = [e for e in entries if (e.store, e.digest) == (entry.store, entry.digest)]
    if not own:
        raise _changed(entry)
    set_pins(host, entries, [one.name for one in own], is_pinned)


def _locate(draft: Draft, entry: ShownEntry) -> tuple[Contents, int]:
    if entry.store not in draft.host.documents:
        raise _changed(entry)
    file = draft.read_memory(entry.store)
    places = [at for at, text in enumerate(file.entries) if digest(text) == entry.digest]
    if not places:
        raise _changed(entry)
    return file, min(places, key=lambda at: abs(at + 1 - entry.number))


def _checked(host: Host, store: str, file: Contents, position: int, typed: str) -> str:
    """Give the text as it would be stored, or refuse it."""
    if not (text := unix_lines(typed).strip()):
        raise MemtendError(
            "ERR_INVALID_MEMORY", "The new text is empty.", "Write some, or remove it."
        )
    secrets = known_secrets(host, file.parts)
    if problem := unsafe_text(text, secrets) or file.problem(position, text):
        message = f"The new text was refused: {problem}."
        raise MemtendError("ERR_INVALID_MEMORY", message, "Reword it.")
    chars, ceiling = file.edited({position: text}).chars, host.settings().checked().ceiling(store)
    if host.enforces_ceilings and chars > max(ceiling, file.chars):
        message = f"It would bring {file_name(store)} to {chars:,} of {ceiling:,} characters."
        raise MemtendError("ERR_OVER_CEILING", message, "Shorten it, or park another entry first.")
    return text


def _changed(entry: ShownEntry) -> MemtendError:
    name = safe_label(entry_name(entry.store, entry.number))
    return MemtendError("ERR_STALE", f"{name} has changed or gone.", "Read the entries again.")
