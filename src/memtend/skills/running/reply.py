"""Turn a server's answer into good data, or into a failure that is safe to show and store."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from memtend.core import limits
from memtend.core.text import digest
from memtend.hosts.skills.placeholders import (
    ABSENT,
    DataPath,
    as_text,
    look_up,
    parse_path,
    spelled,
)
from memtend.hosts.skills.recipe import Request
from memtend.skills.running.diagnosis import (
    complaints,
    error_cause,
    headline,
    is_sign_in_page,
    lack_cause,
)
from memtend.skills.running.failure import Cause, Failure, RunError, fail
from memtend.skills.running.network import Answer
from memtend.skills.running.request import Scrubber
from memtend.text.secrets.find import redact

_KEPT_HEADERS = ("location", "link", "www-authenticate", "allow", "deprecation", "sunset")
_BODY_CHARS = 4000
_MESSAGE_CHARS = 240
Shape = Mapping[str, str]
_SHAPE_PATHS = 500


def accept(
    answer: Answer,
    request: Request,
    needs: Sequence[DataPath],
    arguments: Mapping[str, Any],
    scrub: Scrubber,
    secrets: Collection[str],
) -> Any:
    """Give the reply's JSON, or else its text, with no credential in it. Raises RunError."""
    data = _parsed(answer.text, scrub)
    if is_sign_in_page(answer, request, data):
        raise RunError(
            describe(answer, "", scrub, secrets, "credential", "API redirects to a login page")
        )
    if not 200 <= answer.status < 300:
        body = as_text(data)[:_BODY_CHARS]
        said = headline(data) or "; ".join(complaints(body)) or scrub(answer.reason) or "no message"
        cause = error_cause(answer, body, request, arguments)
        if answer.status < 400 and (location := answer.headers.get("location")):
            said = f"redirected to {scrub(location).partition('?')[0]}, which was not followed"
        raise RunError(
            describe(answer, data, scrub, secrets, cause, f"API error {answer.status}: {said}")
        )
    if missing := [spelled(path) for path in needs if look_up(data, path) is ABSENT]:
        cause = lack_cause(answer, data, request, needs)
        message = f"API reply lacks {', '.join(missing)}"
        if data == "":
            message = f"API answered {answer.status} with no content, so without {missing[0]}"
        elif not isinstance(data, dict | list):
            message = "API reply is not JSON"
        elif cause != "shape" and (said := headline(data)):
            message += f": {said}"
        failure = describe(answer, data, scrub, secrets, cause, message)
        raise RunError(msgspec.structs.replace(failure, missing=tuple(missing), shape=shape(data)))
    return data


def describe(
    answer: Answer, data: Any, scrub: Scrubber, secrets: Collection[str], cause: Cause, message: str
) -> Failure:
    def clean(text: str, size: int) -> str:
        return redact(scrub(text)[: 2 * _BODY_CHARS], secrets)[:size]

    return Failure(
        cause=cause,
        message=clean(" ".join(message.split()), _MESSAGE_CHARS),
        status=answer.status,
        url=clean(answer.url, _BODY_CHARS),
        moved_to=answer.moved_to and clean(answer.moved_to, _BODY_CHARS),
        headers={n: clean(v, _BODY_CHARS) for n, v in answer.headers.items() if n in _KEPT_HEADERS},
        body=clean(as_text(data), _BODY_CHARS),
    )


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


def shape(data: Any) -> dict[str, str]:
    """Outline a reply for healing: each path's type and hash. Of a list, the first item only."""
    found = {}
    for path, value in islice(_paths(data, ()), _SHAPE_PATHS):
        kind = "number" if type(value) in (int, float) else type(value).__name__
        found[spelled(path)] = f"{kind} {digest(as_text(value))[:8]}"
    return found


def _paths(data: Any, start: DataPath) -> Iterator[tuple[DataPath, Any]]:
    """List the paths with their values, shallow ones first, so that a cap cuts the deepest."""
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
