"""The envelope of every reply, and the last redaction before it leaves."""

from collections.abc import Mapping

from starlette.responses import Response

from memtend.client import Client
from memtend.client.records import Redactor
from memtend.core.errors import Code, MemtendError
from memtend.core.json_text import compact_json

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


def success(type_: str, data: object, redactor: Redactor) -> Response:
    return _json({"type": type_, "data": data}, redactor, 200)


def failure(error: MemtendError, client: Client | None) -> Response:
    """Word a refusal. Without a client, it is redacted as if no secret were known."""
    redactor = client.redactor() if client else Redactor()
    return _json((client or Client()).describe(error), redactor, _STATUS.get(error.code, _REFUSED))


def encode(value: object, redactor: Redactor) -> bytes:
    """Redact and encode a reply or an event. All pass here, so that no route can forget to."""
    return compact_json(redactor.data(value)).encode()


def _json(fields: Mapping[str, object], redactor: Redactor, status: int) -> Response:
    body = encode({"apiVersion": API_VERSION, **fields}, redactor)
    return Response(body, status, media_type="application/json")
