"""Answer what the plugin asks, as JSON on standard input.

Each request imports only what it needs, as the agent is waiting.
"""

from typing import TYPE_CHECKING, Any, Literal

import msgspec

from memtend.client import Client
from memtend.core.errors import MemtendError
from memtend.core.records import FORMAT, Record

if TYPE_CHECKING:
    from memtend.client.tool_calls import OwnWrite, Taken

_WAITS = (
    "Not saved yet: it waits for the user's approval, so do not repeat it. "
    "They see it with /memtend diff {id} and decide with /memtend approve {id} or reject {id}."
)
_FULL = (
    "Memory is full. Do not remove live entries to make room. Tell the user, and offer a trim "
    "(the memory-trim skill, or /memtend trim). What a trim takes out stays findable with the "
    "recall tool. If that is not in your list of tools, use it through tool_describe and tool_call."
)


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
    """From an installed plugin that does not tell which step failed."""

    skill: str
    error: str


class Followed(_Request, frozen=True):
    skill: str
    step: dict[str, Any]


class Loading(_Request, frozen=True):
    skills: tuple[str, ...]


class Context(_Request, frozen=True):
    message: str
    stores: tuple[str, ...]
    """The memory files that the conversation is shown."""


class Tool(_Request, frozen=True):
    name: str
    arguments: dict[str, Any]


class Chat(_Request, frozen=True):
    words: str
    sender: str | None = None
    """None in Hermes's own terminal."""
    can_wait: bool = False
    """The plugin can ask for slow work in the background, with `Work`."""


class Work(_Request, frozen=True):
    """Do what a chat's slow words ask. The reply is fetched by a later request."""

    words: str
    sender: str | None = None


class Trim(_Request, frozen=True):
    """From an installed plugin that knows no other slow work than a trim."""


Question = Before | After | Look | Failure | Followed | Loading | Context | Tool
Request = Question | Chat | Work | Trim


class Clearance(Record, frozen=True):
    answer: dict[str, Any] | None = None
    """The tool's result, if Hermes is not to run it."""
    note: str | None = None


def parse_request(data: bytes) -> Request:
    way_out = "Only the Hermes plugin calls this. To renew it, run: memtend install hermes"
    try:
        request: Request = msgspec.json.decode(data, type=Request)
    except (ValueError, RecursionError) as error:
        raise MemtendError("ERR_INVALID_FLAG", f"That is no request: {error}.", way_out) from None
    if request.format > FORMAT:
        raise MemtendError("ERR_INVALID_FLAG", "The plugin is newer than this memtend.", way_out)
    return request


def answer(client: Client, request: Question) -> object:
    """Answer a request. Our words are redacted, and Hermes's pass through."""
    match request:
        case Before():
            clearance = _before(_own_write(client, request.call), request.is_gated_by_hermes)
            return client.redactor().data(clearance) if clearance.answer else clearance
        case After():
            return _after(_own_write(client, request.call), request.note, request.result)
        case Look():
            return {"gate": client.upkeep.witness()}
        case Failure():
            reported = client.skills.report(request.skill, request.error)
            return client.redactor().data(reported)
        case Followed():
            from memtend.client.following import note_step

            note_step(client.open(catches_up=False), request.skill, request.step)
            return {}
        case Loading():
            from memtend.client.following import load_warnings

            warnings = load_warnings(client.open(catches_up=False), request.skills)
            return client.redactor().data({"warnings": warnings})
        case Context():
            return client.redactor().data(client.history.context(request.message, request.stores))
        case Tool():
            from memtend.agent.hermes.tools import call_tool

            return {"text": call_tool(client.home, client.repo, request.name, request.arguments)}


def _own_write(client: Client, call: ToolCall) -> "OwnWrite":
    from memtend.client.tool_calls import OwnWrite

    return OwnWrite(client.open(catches_up=False), call.subsystem, call.payload, call.is_background)


def _before(write: "OwnWrite", is_gated_by_hermes: bool) -> Clearance:
    try:
        if taken := write.take_over(is_gated_by_hermes):
            return Clearance(_result_of(taken))
    except MemtendError as error:
        return Clearance({"success": False, "error": " ".join([error.message, *error.suggestions])})
    return Clearance(note=write.expect())


def _after(write: "OwnWrite", note: str | None, result: dict[str, Any]) -> dict[str, Any]:
    """Give the result that the agent gets."""
    if not result.get("staged"):
        held = write.has_run(note, has_worked=bool(result.get("success")))
        return _result_of(held) if held else result
    if taken := write.was_staged(note, str(result.get("pending_id"))):
        return {**result, "message": _result_of(taken)["message"]}
    # Hermes reports success even if it could not save the record.
    advice = "Tell the user what you wanted to save, and to run: memtend doctor"
    return {"success": False, "error": f"The write is not in the queue. {advice}"}


def _result_of(taken: "Taken") -> dict[str, Any]:
    result = {"success": True, "message": "Done."}
    if taken.waits_as:
        waits = _WAITS.format(id=taken.waits_as)
        message = f"{waits} {_FULL}" if taken.lacks_room else waits
        result |= {"staged": True, "pending_id": taken.waits_as, "message": message}
    return {**result, "notes": list(taken.notes)} if taken.notes else result
