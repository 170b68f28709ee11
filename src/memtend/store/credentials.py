"""Tell when a credential has left the agent's files, so that it can be purged from ours.

Only what is certain counts: a vendor's key, a value from .env, or what the owner has confirmed.
A guess may hide text, but never destroys it.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.patterns import lazy_pattern
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest, encoding_of
from memtend.hosts.host import Host
from memtend.hosts.secrets import certain_secrets, secrets_of
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event
from memtend.text.secrets.find import PLACEHOLDER, find_known, find_secrets, is_distinctive
from memtend.text.secrets.redactor import spellings
from memtend.text.secrets.shapes import vendor_keys

Erasures = dict[str, str]
"""Each text to erase, with what takes its place."""

_JSON_TEXT = lazy_pattern(r'"(?:[^"\\]|\\.)*+"')
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # also after an escape of JSON
_LABEL_CHARS = 12
_TAG_CHARS = 8


class Watched(Record, frozen=True):
    held: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """The agent's files that held a credential when we copied them, with a short hash of each."""
    confirmed: Erasures = msgspec.field(default_factory=dict)
    """What the owner has confirmed, until it is purged."""
    spared: tuple[str, ...] = ()
    """Accepted copies with a credential that has left their file. A revert may still need them."""


def watched_path(host: Host) -> Path:
    return host.state / "credentials.json"


def read_watched(host: Host) -> Watched:
    """Read what is watched. If that is damaged, the next prune's purge makes up for it."""
    with suppress(MemtendError):
        return load_record(watched_path(host), Watched) or Watched()
    return Watched()


def save_watched(host: Host, watched: Watched) -> None:
    if watched == Watched():
        watched_path(host).unlink(missing_ok=True)
    elif watched != read_watched(host):
        save_record(watched_path(host), watched)


def note_copied(host: Host, versions: Mapping[str, Iterable[bytes]]) -> None:
    """Watch for the credentials in these versions of each file. The caller holds our lock."""
    env = certain_secrets(host)
    found = {path: certain_in(contents, env) for path, contents in versions.items()}
    if any(found.values()):
        watched = read_watched(host)
        for path, values in found.items():
            if values:
                watched.held[path] = sorted({*watched.held.get(path, ()), *map(tag_of, values)})
        save_watched(host, watched)


def note_confirmed(host: Host, erasures: Erasures) -> None:
    """Have the next purge erase these. The caller holds our lock."""
    if erasures:
        watched = read_watched(host)
        save_watched(host, replace(watched, confirmed=watched.confirmed | erasures))


def still_held(host: Host, held: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Give those of the credentials that their files still hold, or may: some cannot be read."""
    env, found = certain_secrets(host) if held else (), {}
    for path, tags in held.items():
        try:
            data = read_bytes(host.home / path, limits.STATE_FILE_BYTES) or b""
        except MemtendError:
            found[path] = tags
            continue
        live = set(map(tag_of, certain_in([data], env)))
        if staying := [tag for tag in tags if tag in live]:
            found[path] = staying
    return found


def tag_of(value: str) -> str:
    return digest(value.encode(errors="replace"))[:_TAG_CHARS]


def certain_in(contents: Iterable[bytes], env: Collection[str]) -> set[str]:
    """Find the vendors' keys and the `env` values in these files' contents."""
    text = "\n".join(_distinct_text(contents))
    found = (*vendor_keys(text), *find_known(text, _spelled(frozenset(env))))
    return {line for start, end, _ in found for line in _lines_of(text[start:end])}


def confirmed_in(text: str, known: Iterable[str]) -> Erasures:
    """Give what to erase once the owner has confirmed all that is hidden in this text."""
    erasures: Erasures = {}
    for start, end, _ in find_secrets(text, known):
        if is_distinctive(value := text[start:end]):
            erasures |= dict.fromkeys(_lines_of(value), PLACEHOLDER)
        elif label := text[max(0, start - _LABEL_CHARS) : start].split("\n")[-1]:
            # A password such as "postgres" is erased only where it follows its label.
            erasures[label + value] = label + PLACEHOLDER
    return erasures


def erased(data: bytes, erasures: Erasures) -> bytes:
    """Give a file's content with nothing changed but these texts, in its own encoding."""
    encoding = encoding_of(data)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    text = purged = data.decode(encoding, errors)
    for old in sorted(erasures, key=len, reverse=True):
        for spelling, new in zip(_as_stored(old), _as_stored(erasures[old]), strict=True):
            purged = _replaced(purged, spelling, new)
    return data if purged == text else purged.encode(encoding, errors)


def _replaced(text: str, old: str, new: str) -> str:
    """Replace a long value anywhere, and a short one only where it is a word of its own."""
    if old not in text or (new == PLACEHOLDER and is_distinctive(old)):
        return text.replace(old, new)
    start = _WORD_START if new == PLACEHOLDER else ""
    return re.sub(rf"{start}{re.escape(old)}(?![A-Za-z0-9])", lambda _: new, text)


def _as_stored(text: str) -> tuple[str, ...]:
    """Give the text as it is, and as JSON may hold it."""
    return text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]


def text_of(data: bytes) -> str:
    """Give a file's text, and if it is JSON, the texts in it without their escapes."""
    text = data.decode(encoding_of(data), "replace")
    return "\n".join([text, *_unescaped(text)]) if text.lstrip()[:1] in ("{", "[") else text


@lru_cache(maxsize=2)
def _spelled(values: frozenset[str]) -> set[str]:
    return {spelling for value in values for spelling in spellings(value)}


def _distinct_text(contents: Iterable[bytes]) -> Iterator[str]:
    """Give each line once, as versions of a file share most. A key block stays in one piece."""
    seen = set[str]()
    for data in contents:
        text = text_of(data)
        if "PRIVATE KEY" in text:
            yield text
        elif "\0" not in text:
            lines = text.split("\n")
            if new := set(lines) - seen:
                yield from (line for line in lines if line in new)
                seen |= new


def _unescaped(text: str) -> Iterator[str]:
    for quoted in _JSON_TEXT.findall(text) if "\\" in text else ():
        if "\\" in quoted:
            with suppress(ValueError):
                yield json.loads(quoted)


def _lines_of(value: str) -> list[str]:
    """Split a key block, as line ends may differ. Its frame and a short last line are no secret."""
    lines = re.split(r"[\r\n]|\\[rn]", value) if "PRIVATE KEY" in value else value.splitlines()
    if len(lines) == 1:
        return lines
    return [text for line in lines if is_distinctive(text := line.strip()) and "-----" not in text]


def guesses_that_left(host: Host, events: Iterable[Event]) -> Iterator[Erasures]:
    """Give, for each event, what a purge would erase if the owner confirmed it."""
    known = secrets_of(host)
    for event in events:
        sides = [(entry.before, entry.after) for entry in event.entries]
        files = read_manifest(host, event).files
        sides += [(f.before, f.after) for f in files if not _is_covered(host, f.path, event)]
        before = _copied_text(host, (old for old, _ in sides))
        after = _copied_text(host, (new for _, new in sides))
        yield {old: new for old, new in confirmed_in(before, known).items() if old not in after}


def _is_covered(host: Host, path: str, event: Event) -> bool:
    """Tell whether to skip a file. Entries stand for their document, and counters are no text."""
    usage = host.library.usage_file
    return bool(
        (event.entries and host.is_document(path)) or (usage and host.home / path == usage.path)
    )


def _copied_text(host: Host, keys: Iterable[str | None]) -> str:
    copies = (stored_copy(host, key) or b"" for key in keys if key)
    texts = (text_of(data) for data in copies if len(data) <= limits.PENDING_BYTES)
    return "\n".join(text for text in texts if "\0" not in text)
