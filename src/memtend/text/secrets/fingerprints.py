"""Recognise a value in text without keeping the value.

A fingerprint holds the value's length, its salted hash, and one bit of each of its first few
characters. The bits let a plain substring search pick the few places that are worth hashing.
"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property

PATTERN = r"^[1-9][0-9]{0,6}:[01]{1,12}:[0-9a-f]{32}:[0-9a-f]{32}$"
_MARKED_CHARS = 12
_LOWEST_BIT = b"01" * 128


class Fingerprint(str):
    """Stands for a value in a set of known secrets. Its text is `length:bits:salt:hash`."""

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


def find_fingerprinted(text: str, fingerprints: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    """The start and end of each occurrence of their values."""
    text_bits = _bits(text) if fingerprints else b""
    for fingerprint in fingerprints:
        length, bits, _, _ = fingerprint.fields
        start = text_bits.find(bits)
        while start >= 0:
            if fingerprint.matches(text[start : start + length]):
                yield start, start + length
            start = text_bits.find(bits, start + 1)


def _bits(text: str) -> bytes:
    """A 0 or a 1 for each character."""
    return text.encode("utf-32-le", "surrogatepass")[::4].translate(_LOWEST_BIT)


def _hash(value: str, salt: bytes) -> str:
    data = value.encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=16, salt=salt).hexdigest()
