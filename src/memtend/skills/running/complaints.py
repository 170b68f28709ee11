"""What a server's error says, as sentences, however its JSON is laid out."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

ABSENCE = re.compile(
    r"(?i)(?<![a-z])(?:required|missing|mandatory|not (?:present|provided)"
    r"|(?:not|cannot|can't) be (?:blank|null|empty))(?![a-z])"
)
_TEXT_CHARS = 4000
_MESSAGE_FIELDS = (
    *("message", "errordescription", "errormessage", "detail", "error", "errors", "msg"),
    *("note", "notice", "information", "info", "reason"),
)
_ABOUT_THE_ERROR = {*_MESSAGE_FIELDS, "title", "description", "code", "type", "status", "hint"}
_SUBJECT_FIELDS = ("loc", "field", "param", "parameter", "property", "path", "pointer")
_ECHO_FIELDS = {"input", "value", "rejectedvalue", "received"}


def headline(data: Any) -> str:
    """The text of the field in which errors are usually told, if there is one."""
    if isinstance(data, dict):
        fields = {_plain(name): value for name, value in data.items()}
        return next(filter(None, (headline(fields.get(name)) for name in _MESSAGE_FIELDS)), "")
    if isinstance(data, list):
        return headline(data[0]) if data else ""
    text = data[:_TEXT_CHARS] if isinstance(data, str) else ""
    return re.sub(r"</?[a-zA-Z!][^<>]*>", " ", text).strip() if "</" in text else text.strip()


def complaints(body: str) -> list[str]:
    """Where the JSON ties a message to a field, the sentence begins with its name in quotes."""
    try:
        return list(_sentences(msgspec.json.decode(body), ""))
    except (ValueError, RecursionError):
        return [headline(body)]


def _sentences(data: Any, label: str) -> Iterator[str]:
    if isinstance(data, str):
        if not label or _plain(label) in _ABOUT_THE_ERROR:
            yield data
        else:
            yield f"'{label}' {data}" if ABSENCE.search(data) else f"{label}: {data}"
    elif isinstance(data, list):
        for item in data:
            yield from _sentences(item, label)
    elif isinstance(data, dict):
        # A validator repeats what it was sent, which would blame every field.
        fields = {name: item for name, item in data.items() if _plain(name) not in _ECHO_FIELDS}
        if holder := next((name for name in _SUBJECT_FIELDS if _subject(fields.get(name))), None):
            place = fields.pop(holder)
            kind = ["header"] if isinstance(place, list) and place[0] == "header" else []
            texts = (item for item in fields.values() if isinstance(item, str))
            yield " ".join([f"'{_subject(place)}'", *kind, *texts])
            fields = {name: item for name, item in fields.items() if not isinstance(item, str)}
        for name, item in fields.items():
            yield from _sentences(item, name)


def _subject(place: Any) -> str | None:
    """The last name in ["body", "title"] or in "user.title"."""
    last = place[-1] if isinstance(place, list) and place else place
    found = isinstance(last, str) and re.fullmatch(r"(?:\w+\.)*([A-Za-z_][\w-]*)", last)
    return found[1] if found else None


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", name.lower())
