"""What the plugin can ask of us. It sends one of these as JSON on standard input."""

from typing import Any, Literal

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import FORMAT, Record


class _Request(Record, frozen=True, tag_field="ask", tag=str.lower):
    format: int


class ToolCall(Record, frozen=True):
    subsystem: Literal["memory", "skills"]
    payload: dict[str, Any]
    is_background: bool


class Before(_Request, frozen=True):
    call: ToolCall
    is_gated_by_hermes: bool


class After(_Request, frozen=True):
    call: ToolCall
    note: str | None
    result: dict[str, Any]


class Look(_Request, frozen=True):
    pass


class Failure(_Request, frozen=True):
    skill: str
    error: str


class Tool(_Request, frozen=True):
    name: str
    arguments: dict[str, Any]


class Chat(_Request, frozen=True):
    words: str
    sender: str | None = None
    """None in Hermes's own terminal."""


class Trim(_Request, frozen=True):
    """Propose with the model in the settings. The proposal is shown by a later request."""


Request = Before | After | Look | Failure | Tool | Chat | Trim


def parse_request(data: bytes) -> Request:
    way_out = "Only the Hermes plugin calls this. To renew it, run: memtend install hermes"
    try:
        request: Request = msgspec.json.decode(data, type=Request)
    except (ValueError, RecursionError) as error:
        raise MemtendError("ERR_INVALID_FLAG", f"That is no request: {error}.", way_out) from None
    if request.format > FORMAT:
        raise MemtendError("ERR_INVALID_FLAG", "The plugin is newer than this memtend.", way_out)
    return request
