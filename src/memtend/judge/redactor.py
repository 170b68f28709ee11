"""Redact what leaves through a surface: a text, a JSON value or a prompt.

Prose loses every secret, guessed ones too. An id, a name or a path loses only what is certainly a
credential, since a script or a model will hand it back to us.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

import msgspec

from memtend.judge.fingerprints import Fingerprint
from memtend.judge.secrets import PLACEHOLDER, find_certain, find_known, hide, redact

_PATH_FIELDS = frozenset(
    {"path", "paths", "to", "href", "anchor", "assets", "home", "profile", "root", "canonicalPath"}
)
_NAME_FIELDS = frozenset(
    {"id", "name", "skill", "target", "ref", "into", "type", "kind", "code", "key"}
    | {"$ref", "const", "enum", "pattern", "required"}  # what a JSON Schema checks by
)
_is_hash_or_time = re.compile(r"[0-9a-f]{8,64}|[0-9-]{10}T[0-9:.]{8,15}Z").fullmatch
_is_word = re.compile(r"[^\s:=]*").fullmatch
_JSON_START = re.compile(r"^[{\[]", re.MULTILINE)
_REMEMBERED = 20_000
_LONGEST_REMEMBERED = 1000


class Redactor:
    """`certain` secrets are those of .env. The `labelled` ones were guessed from other text."""

    def __init__(self, certain: Iterable[str] = (), labelled: Iterable[str] = ()) -> None:
        self._certain = frozenset(s for value in certain for s in _spellings(value))
        self.secrets = self._certain.union(*map(_spellings, labelled))
        self._former = [value for value in self._certain if isinstance(value, Fingerprint)]
        self._former_lengths = {fingerprint.length for fingerprint in self._former}
        self._short_text = lru_cache(_REMEMBERED)(self._text)
        self._key = lru_cache(_REMEMBERED)(self._as_key)
        self._short_name = lru_cache(_REMEMBERED)(self._as_name)

    def text(self, text: str) -> str:
        """Without any secret."""
        if _is_hash_or_time(text):  # one that merely holds a secret's digits does so by chance
            return PLACEHOLDER if text in self.secrets or self._is_former(text) else text
        return self._short_text(text) if len(text) <= _LONGEST_REMEMBERED else self._text(text)

    def hides_any(self, text: str) -> bool:
        return self.text(text) != text

    def name(self, text: str) -> str:
        """Without a vendor's key or a value from .env."""
        return self.text(text) if _is_hash_or_time(text) else self._short_name(text)

    def known(self, text: str) -> str:
        """Without the profile's secrets, and otherwise as it is."""
        return hide(text, find_known(text, self.secrets)) if self.secrets else text

    def data(self, value: object) -> Any:
        """As plain JSON values, with every text and key redacted."""
        return self._within(msgspec.to_builtins(value), "")

    def prompt(self, text: str) -> str:
        """Prose with blocks of JSON in it. A guess must not run from one field into the next."""
        pieces, done, decoder = [], 0, json.JSONDecoder()
        for start in (found.start() for found in _JSON_START.finditer(text)):
            if start < done:
                continue
            try:
                value, end = decoder.raw_decode(text, start)
                safe = self._within(value, "")
            except (ValueError, RecursionError):
                continue
            # No text in a block can close the fence around it.
            again = json.dumps(safe, ensure_ascii=False).replace("`", "\\u0060")
            pieces += [self.text(text[done:start]), text[start:end] if safe == value else again]
            done = end
        return "".join([*pieces, self.text(text[done:])])

    def _within(self, value: Any, field: str) -> Any:
        if isinstance(value, str):
            if field in _PATH_FIELDS or (field in _NAME_FIELDS and _is_word(value)):
                return self.name(value)
            return self._diff(value) if field == "diff" else self.text(value)
        if isinstance(value, dict):
            fields: dict[Any, Any] = {}
            for key, item in value.items():
                safe = self._key(key) if isinstance(key, str) else key
                while safe in fields:  # two keys that were secrets are still two
                    safe += "'"
                fields[safe] = self._within(item, key) if item else item
            return fields
        if isinstance(value, list | tuple):
            return [self._within(item, field) for item in value]
        return value

    def _diff(self, diff: str) -> str:
        """Line by line, so that no redaction can swallow a changed line or its sign."""
        return "\n".join(line[:1] + self.text(line[1:]) for line in diff.split("\n"))

    def _text(self, text: str) -> str:
        return redact(text, self.secrets)

    def _as_name(self, text: str) -> str:
        return hide(text, find_certain(text, self._certain))

    def _as_key(self, key: str) -> str:
        return self.name(key) if _is_word(key) and key not in self.secrets else self.text(key)

    def _is_former(self, text: str) -> bool:
        return len(text) in self._former_lengths and any(f.matches(text) for f in self._former)


def _spellings(value: str) -> Iterator[str]:
    """As it is, and as JSON, Python, HTML, a URL or a summary would write it."""
    yield value
    if not isinstance(value, Fingerprint):
        yield from (json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1])
        yield from (html.escape(value), html.escape(value, quote=False), " ".join(value.split()))
        yield from (spell(value, safe="", errors="replace") for spell in (quote, quote_plus))
