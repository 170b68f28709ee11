"""Turn a server's answer into good data, or into a failure that is safe to show and store.

The failure's cause tells whether the API has changed, or something else is wrong.
"""

import re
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
from memtend.skills.running.failure import Cause, Failure, RunError, fail
from memtend.skills.running.network import Answer
from memtend.skills.running.request import (
    Scrubber,
    headers,
    parameters,
    query_fields,
    unsent_headers,
)
from memtend.text.secrets.find import redact

KEPT_HEADERS = ("location", "link", "www-authenticate", "allow", "deprecation", "sunset")
_BODY_CHARS = 4000
_MESSAGE_CHARS = 240
Shape = Mapping[str, str]
_SHAPE_PATHS = 500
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
        headers={n: clean(v, _BODY_CHARS) for n, v in answer.headers.items() if n in KEPT_HEADERS},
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


def _near(one: str, other: str) -> str:
    """Make a pattern for two words in one clause, in either order."""
    one, other = (f"(?<![a-z])(?:{words})(?![a-z])" for words in (one, other))
    return f"{one}[^.;\n]{{0,60}}{other}|{other}[^.;\n]{{0,30}}{one}"


_KEY = "(?:api)?keys?|tokens?|credentials?"
_SPENT = r"exceed\w*|reached|exhausted|insufficient|out of|over|used up|too low|not enough"
_BUSY = re.compile(
    r"(?i)rate[ -]?limit|too many (?:requests|calls)|throttl|"
    r"(?:calls|requests) per (?:second|minute|hour|day|month)|"
    + _near(r"quota\w*|(?:rate|daily|monthly|usage|request|call).limit\w*", _SPENT)
)
_UNPAID = re.compile(rf"(?i)billing|payment required|{_near('credits?|balance', _SPENT)}")
_DOWN = re.compile(
    r"(?i)maintenance|unavailable|try again|temporar|overload|internal (server )?error"
)
_DEAD_KEY = re.compile(
    "(?i)suspended|"
    + _near(f"{_KEY}|session", "expired|revoked|deactivated|deleted|no longer (?:valid|active)")
)
_BAD_KEY = re.compile(
    "(?i)insufficient|permission|"
    + _near(_KEY, "invalid|not valid|incorrect|wrong|bad|disabled|unknown|not recogni[sz]ed")
)
_ABOUT_AUTH = re.compile(r"(?i)api[ _-]?key|access[ _-]token|credential|authoriz|authenticat")
_OTHER_WAY = re.compile(
    r"(?i)instead|scheme|renamed|deprecated|no longer (?:support|accept|allow)"
    r"|must (?:now )?be (?:sent|passed|provided|given)"
)
_RETIRED = re.compile(
    r"(?i)\b(?:upgrade|migrate|switch) to (?:the |api )*(?:v|version )\d|"
    + _near(
        r"endpoint|route|v\d+|this api|api version",
        "legacy|deprecated|retired|sunset|removed|moved|discontinued|no longer",
    )
)
_OTHER_NAME = re.compile(
    r"(?i)renamed|extra_forbidden|"
    + _near(r"param\w*|fields?", "deprecated|replaced|removed|no longer|is now")
    + r"|(?:unknown|unrecogni[sz]ed|unexpected|unsupported|unpermitted) (?:\w+ )?"
    r"(?:param|field|propert|argument)"
)
_BAD_VALUE = re.compile(
    r"(?i)(?:invalid|illegal|bad|unsupported) (?:\w+ )?(?:value|format|date)|out of range"
    r"|(?:must|should) (?:not )?(?:be|match|have at)|(?:not|enter) a valid|is (?:invalid|not valid)"
    r"|too (?:long|short|large|small|big|many)|no match"
    r"|(?:failed to|cannot|could not) (?:convert|parse)|(?:less|greater|more) than"
)
_SIGN_IN = re.compile(r"(?i)(?<![a-z])(?:log[_-]?[io]n|sign[_-]?in|sso|authorize|auth)(?![a-z])")


def is_sign_in_page(answer: Answer, request: Request, data: Any) -> bool:
    """Tell whether a redirect led, or would lead, to where a person logs in."""
    reached = answer.headers.get("location", "") if 300 <= answer.status < 400 else answer.url
    is_page = answer.status < 400 and isinstance(data, str)
    is_redirected = answer.was_redirected or answer.status >= 300
    old, new = (_SIGN_IN.search(url.partition("?")[0]) for url in (request.url, reached))
    return is_page and is_redirected and bool(new) and not old


def error_cause(answer: Answer, body: str, request: Request, arguments: Mapping[str, Any]) -> Cause:
    """Find the cause of any status but 2xx."""
    status, said = answer.status, "\n".join(complaints(body))
    if status >= 500 or status in (408, 409, 423, 425):
        return "server"
    if status < 400:
        return "moved" if answer.moved_to else "server"
    if status in (402, 429):
        return "payment" if status == 402 else "rate_limit"
    if status in (405, 410):
        return "method" if status == 405 else "gone"
    if status == 404:
        return "argument" if _is_unknown_value(said, arguments) else "gone"
    if status in (401, 403, 407):
        return _allowance_cause(said) or _refusal_cause(answer, said, request)
    is_about_key = request.credentials and _ABOUT_AUTH.search(said)
    if cause := _stated_cause(said) or (_key_cause(said, request) if is_about_key else None):
        return cause
    return "argument" if _blames_a_value(said, request, arguments) else "parameter"


def lack_cause(answer: Answer, data: Any, request: Request, needs: Sequence[DataPath]) -> Cause:
    """Find the cause of a 2xx that lacks a field. Many APIs report their errors so."""
    if data == "":
        if request.method not in ("GET", "HEAD"):
            return "empty"
        return "argument" if answer.status == 204 else "server"
    said, is_page = headline(data), isinstance(data, str)
    if cause := (_allowance_cause(said) if is_page else _stated_cause(said)):
        return cause
    if _DOWN.search(said) or (is_page and answer.was_redirected and not answer.moved_to):
        return "server"
    if _BAD_KEY.search(said) or _DEAD_KEY.search(said):
        return _key_cause(said, request) or "credential"
    if not is_page and ABSENCE.search(said):
        return "parameter"
    is_empty_result = any(look_up(data, p[:at]) == [] for p in needs for at in range(len(p)))
    return "argument" if is_empty_result else "shape"


def tells_of_a_change(said: str) -> bool:
    """Tell whether a server's words say that it wants something other than it did."""
    return any(words.search(said) for words in (_RETIRED, _OTHER_NAME, _OTHER_WAY))


def _stated_cause(said: str) -> Cause | None:
    # First, as a parameter may well be named quota or rate_limit.
    if _OTHER_NAME.search(said):
        return "parameter"
    return _allowance_cause(said) or ("gone" if _RETIRED.search(said) else None)


def _allowance_cause(said: str) -> Cause | None:
    return "rate_limit" if _BUSY.search(said) else "payment" if _UNPAID.search(said) else None


def _refusal_cause(answer: Answer, said: str, request: Request) -> Cause:
    if answer.left_credentials:
        return "moved" if answer.moved_to else "credential"
    said += "\n" + answer.headers.get("www-authenticate", "")
    if _RETIRED.search(said) and not re.search(rf"(?i)\b(?:{_KEY})\b|header", said):
        return "gone"
    return _key_cause(said, request) or ("auth" if answer.status == 401 else "credential")


def _key_cause(said: str, request: Request) -> Cause | None:
    """Tell a bad key from one that is wanted elsewhere. Naming its own header asks for no other."""
    if _DEAD_KEY.search(said):
        return "credential"
    in_query = {field.name.lower() for field in query_fields(request)}
    others = [name for name in unsent_headers(request, said) if name.lower() not in in_query]
    names_a_header = any("version" not in name.lower() for name in others)
    names_a_parameter = _OTHER_NAME.search(said) or (ABSENCE.search(said) and "param" in said)
    if names_a_header or names_a_parameter or _OTHER_WAY.search(said):
        return "auth"
    return "credential" if _BAD_KEY.search(said) else None


def _blames_a_value(said: str, request: Request, arguments: Mapping[str, Any]) -> bool:
    if not arguments or ABSENCE.search(said):
        return False
    fields = [*parameters(request), *headers(request)]
    named = [f for f in fields if re.search(rf"(?<![\w-]){re.escape(f.name)}(?![\w-])", said)]
    # A value that is written into the skill is the skill's to mend.
    if (named and not any(f.arguments for f in named)) or unsent_headers(request, said):
        return False
    return bool(_BAD_VALUE.search(said)) or _is_unknown_value(said, arguments)


def _is_unknown_value(said: str, arguments: Mapping[str, Any]) -> bool:
    """Tell whether an error such as "City not found" is about an argument, not the endpoint."""
    if not arguments or re.search(r"(?i)param|field|renamed|moved|endpoint|route", said):
        return False
    words = [*arguments, *(name.partition("_")[0] for name in arguments)]
    words += [value for value in arguments.values() if isinstance(value, str) and value]
    one = rf"(?<![\w/=])(?:{'|'.join(re.escape(word[:100]) for word in words)})(?![\w/])"
    pattern = rf"(?:unknown|no such|invalid)\W+{one}|{one}[^.{{}}]{{0,60}}(?:not found|not exist)"
    return bool(re.search(pattern, said, re.IGNORECASE))


def headline(data: Any) -> str:
    """Give the text of the field in which errors are usually told, if there is one."""
    if isinstance(data, dict):
        fields = {_plain(name): value for name, value in data.items()}
        return next(filter(None, (headline(fields.get(name)) for name in _MESSAGE_FIELDS)), "")
    if isinstance(data, list):
        return headline(data[0]) if data else ""
    text = data[:_TEXT_CHARS] if isinstance(data, str) else ""
    return re.sub(r"</?[a-zA-Z!][^<>]*>", " ", text).strip() if "</" in text else text.strip()


def complaints(body: str) -> list[str]:
    """Split an error into sentences. One that is tied to a field begins with its quoted name."""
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
    """Give the last name in ["body", "title"] or in "user.title"."""
    last = place[-1] if isinstance(place, list) and place else place
    found = isinstance(last, str) and re.fullmatch(r"(?:\w+\.)*([A-Za-z_][\w-]*)", last)
    return found[1] if found else None


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", name.lower())
