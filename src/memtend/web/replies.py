"""The envelope of every reply, and the last redaction before it leaves."""

from collections.abc import Mapping
from functools import lru_cache

import msgspec
from starlette.responses import Response

from memtend.core.errors import Code, MemtendError
from memtend.core.text import printable
from memtend.judge.secrets import redact

API_VERSION = "1"

_STATUS: dict[Code, int] = {
    "ERR_INVALID_FLAG": 400,
    "ERR_UNAUTHORIZED": 401,
    "ERR_FORBIDDEN": 403,
    "ERR_NOT_FOUND": 404,
    "ERR_PATH_NOT_FOUND": 404,
    "ERR_STALE": 409,
    "ERR_WRITE_CONFLICT": 409,
    "ERR_LIMIT": 413,
    "ERR_GIT": 500,
    "ERR_STORAGE": 500,
    "ERR_UNKNOWN": 500,
    "ERR_MISSING_EXTRA": 501,
    "ERR_LOCKED": 503,
}
_REFUSED = 422
_LONGEST_REMEMBERED = 1000


def success(type_: str, data: object, secrets: frozenset[str]) -> Response:
    return _json({"type": type_, "data": data}, secrets, 200)


def failure(error: MemtendError, secrets: frozenset[str] = frozenset()) -> Response:
    fields = {"code": error.code, "error": error.message, "suggestions": error.suggestions}
    data = {"data": error.data} if error.data else {}
    return _json(fields | data, secrets, _STATUS.get(error.code, _REFUSED))


def encode(value: object, secrets: frozenset[str]) -> bytes:
    """Every string is redacted here, so that no route can forget to."""
    return msgspec.json.encode(_redacted(msgspec.to_builtins(value), secrets))


def _json(fields: Mapping[str, object], secrets: frozenset[str], status: int) -> Response:
    body = encode({"apiVersion": API_VERSION, **fields}, secrets)
    return Response(body, status, media_type="application/json")


def _redacted(value: object, secrets: frozenset[str], name: str = "") -> object:
    if isinstance(value, dict):
        return {key: _redacted(item, secrets, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item, secrets) for item in value]
    if not isinstance(value, str):
        return value
    if name == "diff":  # line by line, so that no redaction can swallow a changed line
        return "\n".join(line[:1] + _text(line[1:], secrets) for line in value.split("\n"))
    return _text(value, secrets)


def _text(text: str, secrets: frozenset[str]) -> str:
    is_short = len(text) <= _LONGEST_REMEMBERED
    return (_remembered if is_short else redact)(printable(text), secrets)


_remembered = lru_cache(maxsize=20_000)(redact)
