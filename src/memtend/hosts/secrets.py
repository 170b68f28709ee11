"""The profile's .env, where Hermes keeps its credentials, and the secrets that a profile knows."""

import io
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.patterns import lazy_pattern
from memtend.core.records import Record, decode_record, is_newer, save_record
from memtend.core.text import encoding_of, unix_lines
from memtend.hosts.host import Host
from memtend.hosts.state import hide_from_git
from memtend.text.secrets.find import (
    PATTERN,
    Fingerprint,
    is_distinctive,
    is_recognisable,
    secret_values,
)
from memtend.text.secrets.redactor import Redactor
from memtend.text.secrets.variables import credentials_in, is_beyond_doubt

FORMER_CREDENTIALS = 100
_SALT_BYTES = 16
_SKILL_NAME = lazy_pattern(r"[a-z0-9][a-z0-9._-]{0,63}")
_LOOSE_LINE = lazy_pattern(
    r"""^[ \t]*(?:#[# ]*(?:export )?(\w+)=(\S+)|(?:export )?(\w+) *[=:] *(.+?)(?: +#.*)?) *$""",
    re.MULTILINE,
)
_redactor = lru_cache(maxsize=4)(Redactor)  # a server's next reply has mostly the same texts


class _Seen(Record, frozen=True):
    """Every credential that .env was seen to hold, or that was confirmed."""

    fingerprints: tuple[Annotated[str, msgspec.Meta(pattern=PATTERN)], ...] = ()


def read_env(host: Host) -> dict[str, str]:
    """Its variables, as written: ${NAME} is not filled in."""
    return dict(_assignments(_content(host)))


def env_secrets(host: Host) -> frozenset[str]:
    """Give all that .env and the settings may hold as a credential, with the `certain_secrets`."""
    return certain_secrets(host).union(_credentials(_content(host)), _in_settings(host))


def certain_secrets(host: Host) -> frozenset[str]:
    """Give the values that may be erased: those in .env that are credentials beyond doubt.

    A `Fingerprint` stands for each that it used to hold, and for each that the owner confirmed.
    """
    present = _certain(host)
    return present.union(_remember(host, present))


def remember_confirmed(host: Host, values: Collection[str]) -> None:
    """Know these from now on, like credentials that .env used to hold."""
    _remember(host, _certain(host).union(values))


def known_secrets(host: Host, texts: Iterable[str]) -> frozenset[str]:
    """Those of .env, and those in the texts: what is labelled in one is a secret in all."""
    return env_secrets(host) | _labelled(host, texts)


def secrets_of(host: Host | None) -> frozenset[str]:
    """What to redact from all that leaves, wherever it turns up, with or without a label."""
    return known_secrets(host, _live_memory(host)) if host else frozenset()


def redactor_of(host: Host | None) -> Redactor:
    """For a surface's exit. It knows the secrets that the profile has at this moment."""
    if host is None:
        return _redactor(frozenset(), frozenset())
    return _redactor(env_secrets(host), _labelled(host, _live_memory(host)))


def seen_path(host: Host) -> Path:
    return host.state / "env-fingerprints.json"


def _live_memory(host: Host) -> Iterator[str]:
    for store in host.documents:
        with suppress(MemtendError):
            yield from host.read(store).parts


def _labelled(host: Host, texts: Iterable[str]) -> frozenset[str]:
    """Not the name of a skill that merely stands near the word "password"."""
    values = frozenset(value for text in texts for value in _values_in(text))
    names = list(filter(_SKILL_NAME.fullmatch, values))
    roots = host.library.own_roots() if names else ()
    folders = [folder for root in roots for folder in (root, *root.glob("*"))]
    return values - {n for n in names if any(os.path.isfile(f"{f}/{n}/SKILL.md") for f in folders)}


@lru_cache(maxsize=limits.AUDITED_ENTRIES)
def _values_in(text: str) -> tuple[str, ...]:
    return tuple(filter(is_distinctive, secret_values(text)))


def _content(host: Host) -> bytes:
    """The file is optional, and often not readable by other users."""
    try:
        return (host.env_file and read_bytes(host.env_file, limits.CONFIG_BYTES)) or b""
    except MemtendError:
        return b""


def _text(content: bytes) -> str:
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError:
        text = content.decode("latin-1")  # as Hermes does
    return unix_lines(text).replace("\0", "")


@lru_cache(maxsize=4)
def _assignments(content: bytes) -> tuple[tuple[str, str], ...]:
    if not content:
        return ()
    # dotenv_values() would log each line that it cannot read, and drop an overridden value.
    from dotenv.parser import parse_stream

    lines = parse_stream(io.StringIO(_text(content)))
    return tuple((line.key, line.value) for line in lines if line.key and line.value is not None)


@lru_cache(maxsize=4)
def _credentials(content: bytes) -> dict[str, bool]:
    """Give each credential, and whether it is one beyond doubt.

    A line that is commented out or mistyped sets nothing, but its value is no less a secret.
    """
    lines = _LOOSE_LINE.findall(_text(content))
    loose = [(old or name, (was or value).strip("\"'“”‘’;")) for old, was, name, value in lines]
    found = {c: False for name, value in loose for c in credentials_in(name, value)}
    for name, value in _assignments(content):
        for credential in credentials_in(name, value.strip()):
            found[credential] = found.get(credential) or is_beyond_doubt(name, credential)
    return {value: is_sure for value, is_sure in found.items() if is_recognisable(value)}


def _in_settings(host: Host) -> Iterator[str]:
    for key, text in host.stored_settings():
        yield from filter(is_recognisable, credentials_in(key, text))


def _certain(host: Host) -> frozenset[str]:
    return frozenset(value for value, is_sure in _credentials(_content(host)).items() if is_sure)


def _remember(host: Host, present: frozenset[str]) -> list[Fingerprint]:
    """Add the present credentials to those seen, if the profile can be written. Gives the rest."""
    path, data, seen = seen_path(host), None, _Seen()
    with suppress(MemtendError):
        if data := read_bytes(path, limits.CONFIG_BYTES):
            seen = decode_record(data, _Seen, path)
    unseen, former, current = set(present), [], []
    for fingerprint in map(Fingerprint, seen.fingerprints):
        if value := next(filter(fingerprint.matches, unseen), None):
            unseen.remove(value)
            current.append(fingerprint)
        else:
            former.append(fingerprint)
    former = former[-FORMER_CREDENTIALS:]
    if unseen and not (data and is_newer(data)):
        current += (Fingerprint.of(value, os.urandom(_SALT_BYTES)) for value in unseen)
        with suppress(OSError):
            hide_from_git(host)
            save_record(path, _Seen(tuple(map(str, (*former, *current)))))
    return former
