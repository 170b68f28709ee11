"""Judge a server's answer: good data, drift that a patch may mend, or trouble that none will."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from memtend.core import limits
from memtend.core.text import digest
from memtend.judge.secrets import redact
from memtend.profile.placeholders import ABSENT, DataPath, as_text, look_up, parse_path, spelled
from memtend.skills.running.failure import Cause, Failure, RunError, fail
from memtend.skills.running.network import Answer
from memtend.skills.running.request import Scrubber

_KEPT_HEADERS = ("location", "link", "www-authenticate", "allow", "deprecation", "sunset")
_BODY_CHARS = 4000
_MESSAGE_CHARS = 240
_SHAPE_PATHS = 500
_MESSAGE_FIELDS = ("message", "error_description", "detail", "error", "errors", "msg", "title")
_BUSY = re.compile(r"(?i)rate.?limit|too many requests|quota|throttl|billing|credits?\b")
_DOWN = re.compile(
    r"(?i)maintenance|unavailable|try again|temporar|overload|internal (server )?error"
)
_BAD_KEY = re.compile(
    r"(?i)\b(invalid|expired|revoked|incorrect|wrong|bad|disabled|unknown)[ _](\w+[ _-])?"
    r"(key|token|credentials?)\b|\b(key|token|credentials?)[ _](is |has |was |been )*"
    r"(invalid|expired|revoked|disabled)|suspended|insufficient|permission"
)
_OTHER_WAY = re.compile(r"(?i)header|scheme|instead|no longer|parameter")


def accept(
    answer: Answer, needs: Sequence[DataPath], arguments: Mapping[str, Any], scrub: Scrubber
) -> Any:
    """The reply's JSON, or else its text, with no credential in it. Raises RunError."""
    data = _parsed(answer.text, scrub)
    if not 200 <= answer.status < 300:
        said = _message(data) or scrub(answer.reason) or "no message"
        cause = _cause(answer, as_text(data)[:_BODY_CHARS], arguments)
        if answer.status < 400 and (location := answer.headers.get("location")):
            said = f"redirected to {scrub(location).partition('?')[0]}, which was not followed"
        raise RunError(describe(answer, data, scrub, cause, f"API error {answer.status}: {said}"))
    if missing := [spelled(path) for path in needs if look_up(data, path) is ABSENT]:
        cause, message = _shape_cause(data, needs), f"API reply lacks {', '.join(missing)}"
        if not isinstance(data, dict | list):
            message = "API reply is not JSON"
        elif cause != "shape" and (said := _message(data)):
            message += f": {said}"
        failure = describe(answer, data, scrub, cause, message)
        raise RunError(msgspec.structs.replace(failure, missing=tuple(missing), shape=shape(data)))
    return data


def describe(answer: Answer, data: Any, scrub: Scrubber, cause: Cause, message: str) -> Failure:
    def clean(text: str, size: int) -> str:
        return redact(scrub(text)[: 2 * _BODY_CHARS])[:size]

    return Failure(
        cause=cause,
        message=clean(" ".join(message.split()), _MESSAGE_CHARS),
        status=answer.status,
        url=clean(answer.url, _BODY_CHARS),
        moved_to=answer.moved_to and clean(answer.moved_to, _BODY_CHARS),
        headers={n: clean(v, _BODY_CHARS) for n, v in answer.headers.items() if n in _KEPT_HEADERS},
        body=clean(as_text(data), _BODY_CHARS),
    )


def shape(data: Any) -> dict[str, str]:
    """Each path in a reply, with its type and a hash of its value. Of a list, the first item."""
    found = {}
    for path, value in islice(_paths(data, ()), _SHAPE_PATHS):
        kind = "number" if type(value) in (int, float) else type(value).__name__
        found[spelled(path)] = f"{kind} {digest(as_text(value))[:8]}"
    return found


def _paths(data: Any, start: DataPath) -> Iterator[tuple[DataPath, Any]]:
    """Shallow ones first, so that a cap cuts the deepest."""
    level = [(start, data)]
    while level:
        level = [
            ((*path, key), item)
            for path, value in level
            for key, item in _children(value)
            if parse_path(key) == (key,)
        ]
        yield from level


def _children(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, list):
        return [("0", item) for item in value[:1]]
    return list(value.items()) if isinstance(value, dict) else []


def _parsed(text: str, scrub: Scrubber) -> Any:
    try:
        data = msgspec.json.decode(text)
    except ValueError:
        return scrub(text)
    except RecursionError:
        data = ABSENT
    level, depth = [data], 0
    while level and depth <= limits.REPLY_DEPTH:
        holders = (value for value in level if isinstance(value, dict | list))
        level = [item for h in holders for item in (h.values() if isinstance(h, dict) else h)]
        depth += 1
    if level or data is ABSENT:
        raise fail("limit", f"the reply is nested over {limits.REPLY_DEPTH} deep")
    return scrub.deep(data)


def _message(data: Any) -> str:
    if isinstance(data, dict):
        return next(filter(None, (_message(data.get(name)) for name in _MESSAGE_FIELDS)), "")
    if isinstance(data, list):
        return _message(data[0]) if data else ""
    text = data[:_BODY_CHARS] if isinstance(data, str) else ""
    return re.sub(r"</?[a-zA-Z!][^<>]*>", " ", text).strip() if "</" in text else text.strip()


def _cause(answer: Answer, body: str, arguments: Mapping[str, Any]) -> Cause:
    status = answer.status
    if status >= 500 or status in (408, 409, 423, 425):
        return "server"
    if status in (402, 429) or (status in (400, 401, 403) and _BUSY.search(body)):
        return "rate_limit"
    if status < 400:
        return "moved" if answer.moved_to else "server"
    if status in (401, 403, 407):
        if answer.left_credentials:
            return "moved" if answer.moved_to else "credential"
        is_refused = _BAD_KEY.search(body) or status != 401
        return "credential" if is_refused and not _OTHER_WAY.search(body) else "auth"
    if status != 410 and _blames_a_value(body, arguments):
        return "argument"
    return "gone" if status in (404, 410) else "method" if status == 405 else "parameter"


def _blames_a_value(body: str, arguments: Mapping[str, Any]) -> bool:
    """ "City not found" is about what was asked for, and not about the endpoint."""
    if not arguments or re.search(r"(?i)param|field|renamed|moved|endpoint|route", body):
        return False
    words = [*arguments, *(name.partition("_")[0] for name in arguments)]
    words += [value for value in arguments.values() if isinstance(value, str) and value]
    one = rf"(?<![\w/=])(?:{'|'.join(re.escape(word[:100]) for word in words)})(?![\w/])"
    pattern = rf"(?:unknown|no such|invalid)\W+{one}|{one}[^.{{}}]{{0,60}}(?:not found|not exist)"
    return bool(re.search(pattern, body, re.IGNORECASE))


def _shape_cause(data: Any, needs: Sequence[DataPath]) -> Cause:
    said = _message(data)
    if _BUSY.search(said):
        return "rate_limit"
    if _DOWN.search(said) or data == "":
        return "server"
    if _BAD_KEY.search(said):
        return "credential"
    is_empty_result = any(look_up(data, p[:at]) == [] for p in needs for at in range(len(p)))
    return "argument" if is_empty_result else "shape"
