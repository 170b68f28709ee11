"""Find credentials in text: by a vendor's shape, by the words before them, or by being known."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter

from memtend.core.patterns import lazy_pattern
from memtend.text.secrets.cards import of_cards
from memtend.text.secrets.labels import by_label
from memtend.text.secrets.shapes import Secret, by_shape, vendor_keys
from memtend.text.threats import invisible_positions

PATTERN = r"^[1-9][0-9]{0,6}:[01]{1,12}:[0-9a-f]{32}:[0-9a-f]{32}$"
_MARKED_CHARS = 12
_LOWEST_BIT = b"01" * 128

PLACEHOLDER = "[REDACTED SECRET]"
REMOVED = "(removed)"
_PREFIXED = lazy_pattern(r"(?<![!-~])[a-z]{2}_(?=\d*[A-Za-z]+\d+[A-Za-z])[A-Za-z0-9]{12,64}\b")
_START = attrgetter("start")
_NEARBY = 80
_LONGEST_REMEMBERED = 2000


class Fingerprint(str):
    """Stands for a known secret without keeping it. Its text is `length:bits:salt:hash`.

    The bits, one of each of the value's first few characters, let a plain substring search pick
    the few places that are worth hashing.
    """

    @classmethod
    def of(cls, value: str, salt: bytes) -> "Fingerprint":
        bits = _bits(value[:_MARKED_CHARS]).decode()
        return cls(f"{len(value)}:{bits}:{salt.hex()}:{_hash(value, salt)}")

    @cached_property
    def fields(self) -> tuple[int, bytes, bytes, str]:
        length, bits, salt, hashed = self.split(":")
        return int(length), bits.encode(), bytes.fromhex(salt), hashed

    @property
    def length(self) -> int:
        return self.fields[0]

    def matches(self, value: str) -> bool:
        length, _, salt, hashed = self.fields
        return len(value) == length and _hash(value, salt) == hashed


def _find_fingerprinted(
    text: str, fingerprints: Sequence[Fingerprint]
) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each occurrence of their values."""
    text_bits = _bits(text)
    for fingerprint in fingerprints:
        length, bits, _, _ = fingerprint.fields
        start = text_bits.find(bits)
        while start >= 0:
            if fingerprint.matches(text[start : start + length]):
                yield start, start + length
            start = text_bits.find(bits, start + 1)


def _bits(text: str) -> bytes:
    """Give a 0 or a 1 for each character."""
    return text.encode("utf-32-le", "surrogatepass")[::4].translate(_LOWEST_BIT)


def _hash(value: str, salt: bytes) -> str:
    data = value.encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=16, salt=salt).hexdigest()


def find_secrets(text: str, known: Iterable[str]) -> list[Secret]:
    """Find all secrets, in order and without overlaps. `known` values count anywhere."""
    return _in_visible(text, lambda visible: [*_guessed(visible), *_occurrences(visible, known)])


def find_known(text: str, known: Iterable[str]) -> list[Secret]:
    """Find only the `known` values, in order and without overlaps. Nothing is guessed."""
    return _in_visible(text, lambda visible: _occurrences(visible, known))


def find_certain(text: str, known: Iterable[str]) -> list[Secret]:
    """Find the `known` values and vendors' keys, in order and without overlaps."""
    return _in_visible(text, lambda visible: [*vendor_keys(visible), *_occurrences(visible, known)])


def _in_visible(text: str, find: Callable[[str], Iterable[Secret]]) -> list[Secret]:
    """Search the text without its invisible characters, which must not be able to split a key."""
    if text.isprintable() or not (hidden := set(invisible_positions(text))):
        return _merged(found) if (found := find(text)) else []
    visible = [at for at in range(len(text)) if at not in hidden]
    found = _merged(find("".join(text[at] for at in visible)))
    return [Secret(visible[start], visible[end - 1] + 1, kind) for start, end, kind in found]


def _merged(found: Iterable[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    for secret in sorted(found, key=_START):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def _guessed(text: str) -> list[Secret]:
    return _remembered_guess(text) if len(text) <= _LONGEST_REMEMBERED else _guess(text)


def _guess(text: str) -> list[Secret]:
    if not (found := [*by_shape(text), *by_label(text), *of_cards(text)]):
        return found
    found += list(_beside_others(text, found))
    values = {text[secret.start : secret.end] for secret in found}
    return [*found, *_occurrences(text, filter(is_distinctive, values))]


_remembered_guess = lru_cache(maxsize=4096)(_guess)  # a queue asks about each text several times


def _occurrences(text: str, known: Iterable[str]) -> Iterator[Secret]:
    spans, fingerprints = [], []
    for value in known:
        if isinstance(value, Fingerprint):
            fingerprints.append(value)
        elif value in text and is_recognisable(value):
            start = text.find(value)
            while start >= 0:
                spans.append((start, start + len(value)))
                start = text.find(value, start + len(value))
    if fingerprints:
        spans += _find_fingerprinted(text, fingerprints)
    for start, end in spans:
        # A short value or a number may also be a piece of a longer word, a hash or an id.
        is_in_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if not is_in_word or is_distinctive(text[start:end]):
            yield Secret(start, end, "credential")


def _beside_others(text: str, found: list[Secret]) -> Iterator[Secret]:
    """Find keys in the usual form, such as xy_ and random characters, near other credentials.

    Alone, such a value is as often a harmless id.
    """
    for secret in found:
        start = max(0, secret.start - _NEARBY)
        for match in _PREFIXED.finditer(text, start, secret.end + 2 * _NEARBY):
            if match.start() < secret.end + _NEARBY and sum(map(str.isdigit, match[0])) > 2:
                yield Secret(*match.span(), "token")


def secret_values(text: str) -> set[str]:
    return {text[secret.start : secret.end] for secret in find_secrets(text, ())}


def mask_secrets(text: str, known: Iterable[str], mask: Callable[[str], str]) -> str:
    """Replace each secret with what `mask` makes of it."""
    return hide(text, find_secrets(text, known), mask)


def redact(text: str, known: Iterable[str]) -> str:
    return hide(text, find_secrets(text, known))


def hide(text: str, found: Sequence[Secret], mask: Callable[[str], str] | None = None) -> str:
    """Put the placeholder, or what `mask` makes of each, in place of the secrets found."""
    if not found:
        return text
    pieces, done = [], 0
    for start, end, _ in found:
        pieces += [text[done:start], mask(text[start:end]) if mask else PLACEHOLDER]
        done = end
    return "".join([*pieces, text[done:]])


def cut_secrets(text: str, known: Iterable[str]) -> str:
    """Remove the credentials, so that the text is always shorter for each."""
    return mask_secrets(text, known, lambda secret: REMOVED if len(secret) > len(REMOVED) else "…")


def unmask(redacted: str, text: str) -> list[str]:
    """List the values that stand in `text` where its redacted copy has placeholders."""
    first, *others = redacted.split(PLACEHOLDER)
    values, rest = [], text[len(first) :]
    for following in others:
        value, _, rest = rest.partition(following) if following else (rest, "", "")
        values.append(value)
    return [value for value in values if value != PLACEHOLDER]


def is_distinctive(value: str) -> bool:
    """Whether it could not also be an ordinary word or number."""
    return len(value) >= 16 or (len(value) >= 8 and not value.isalpha() and not value.isdigit())


def is_recognisable(value: str) -> bool:
    """Whether a value that is certainly a credential can be told from ordinary text."""
    if is_distinctive(value):
        return True
    if value.isalpha():
        return len(value) >= 8 and value not in (value.lower(), value.title(), value.upper())
    return len(value) >= (8 if value.isdigit() else 6)
