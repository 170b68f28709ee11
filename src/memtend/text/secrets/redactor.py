"""Redact what leaves through a surface: a text, a JSON value or a prompt.

Prose loses every secret, guessed ones too. An id, a name or a path loses only what is certainly a
credential, since a script or a model will hand it back to us.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

import msgspec

from memtend.core.patterns import lazy_pattern
from memtend.text.secrets.find import (
    PLACEHOLDER,
    Fingerprint,
    find_certain,
    find_known,
    hide,
    redact,
)

_PATH_FIELDS = frozenset(
    {"path", "paths", "to", "href", "anchor", "assets", "home", "profile", "root", "canonicalPath"}
)
_NAME_FIELDS = frozenset(
    {"id", "name", "skill", "target", "ref", "into", "type", "kind", "code", "key"}
    | {"$ref", "const", "enum", "pattern", "required"}  # what a JSON Schema checks by
)
_SPECIAL_FIELDS = _PATH_FIELDS | _NAME_FIELDS | {"diff"}
_is_hash_or_time = re.compile(r"[0-9a-f]{8,64}|[0-9-]{10}T[0-9:.]{8,15}Z").fullmatch
_is_word = re.compile(r"[^\s:=]*").fullmatch
_is_spelled_one_way = re.compile(r"[A-Za-z0-9_.~-]*").fullmatch
_JSON_START = lazy_pattern(r"^[{\[]", re.MULTILINE)
_REMEMBERED = 20_000
_LONGEST_REMEMBERED = 1000


class Redactor:
    """Hides secrets. `certain` ones are from .env, and `labelled` ones were guessed from text."""

    def __init__(self, certain: Iterable[str] = (), labelled: Iterable[str] = ()) -> None:
        self._certain = frozenset(s for value in certain for s in spellings(value))
        self.secrets = self._certain.union(*map(spellings, labelled))
        self._former = [value for value in self._certain if isinstance(value, Fingerprint)]
        self._former_lengths = {fingerprint.length for fingerprint in self._former}
        self._short_text = lru_cache(_REMEMBERED)(self._text)
        self._other_keys = lru_cache(_REMEMBERED)(self._redacted_keys)
        self._short_name = lru_cache(_REMEMBERED)(self._name)

    def text(self, text: str) -> str:
        """Hide every secret."""
        if _is_hash_or_time(text):  # one that merely holds a secret's digits does so by chance
            is_former = len(text) in self._former_lengths and self._is_former(text)
            return PLACEHOLDER if is_former or text in self.secrets else text
        return self._short_text(text) if len(text) <= _LONGEST_REMEMBERED else self._text(text)

    def hides_any(self, text: str) -> bool:
        return self.text(text) != text

    def name(self, text: str) -> str:
        """Hide only vendors' keys and the values from .env."""
        if _is_hash_or_time(text):
            return self.text(text)
        return self._short_name(text) if len(text) <= _LONGEST_REMEMBERED else self._name(text)

    def known(self, text: str) -> str:
        """Hide only the host's known secrets, and guess nothing."""
        return hide(text, find_known(text, self.secrets)) if self.secrets else text

    def data(self, value: object) -> Any:
        """Give a value as plain JSON values, with every text and key redacted."""
        return self._within(msgspec.to_builtins(value, str_keys=True), "")

    def prompt(self, text: str) -> str:
        """Redact prose and its blocks of JSON apart, so that no guess spans two fields."""
        pieces, done, decoder = [], 0, json.JSONDecoder()
        for start in (found.start() for found in _JSON_START.finditer(text)):
            if start < done:
                continue
            try:
                value, end = decoder.raw_decode(text, start)
                safe = self.data(value)
            except (ValueError, RecursionError):
                continue
            # No text in a block can close the fence around it.
            again = json.dumps(safe, ensure_ascii=False).replace("`", "\\u0060")
            pieces += [self.text(text[done:start]), text[start:end] if safe == value else again]
            done = end
        return "".join([*pieces, self.text(text[done:])])

    def _within(self, value: Any, field: str) -> Any:
        """Redact a value. A dict is changed in place, as a history has millions of values."""
        if isinstance(value, dict):
            for key, item in value.items():
                if type(item) is str and key not in _SPECIAL_FIELDS:
                    value[key] = self.text(item)
                elif item and not isinstance(item, int):
                    value[key] = self._within(item, key)
            keys = self._other_keys(*value)
            return dict(zip(keys, value.values(), strict=True)) if keys else value
        if isinstance(value, str):
            if field in _PATH_FIELDS or (field in _NAME_FIELDS and _is_word(value)):
                return self.name(value)
            return self._diff(value) if field == "diff" else self.text(value)
        if isinstance(value, list | tuple):
            return [self._within(item, field) for item in value]
        return value

    def _diff(self, diff: str) -> str:
        """Redact line by line, so that no redaction can swallow a changed line or its sign."""
        return "\n".join(line[:1] + self.text(line[1:]) for line in diff.split("\n"))

    def _text(self, text: str) -> str:
        return redact(text, self.secrets)

    def _name(self, text: str) -> str:
        return hide(text, find_certain(text, self._certain))

    def _redacted_keys(self, *keys: str) -> list[str] | None:
        """Redact keys and keep them distinct. Give None if all can stay."""
        shown: dict[str, None] = {}
        for key in keys:
            safe = self.name(key) if _is_word(key) and key not in self.secrets else self.text(key)
            while safe in shown:
                safe += "'"
            shown[safe] = None
        return None if tuple(shown) == keys else list(shown)

    def _is_former(self, text: str) -> bool:
        return any(fingerprint.matches(text) for fingerprint in self._former)


def spellings(value: str) -> Iterator[str]:
    """Yield a value as it is, and as JSON, Python, HTML, a URL or a summary would write it."""
    yield value
    if not isinstance(value, Fingerprint) and not _is_spelled_one_way(value):
        import html

        yield from (json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1])
        yield from (html.escape(value), html.escape(value, quote=False), " ".join(value.split()))
        yield from (spell(value, safe="", errors="replace") for spell in (quote, quote_plus))
