"""Read a server's reply in what a program printed.

A status is believed only where the program puts it, never where a page could mention it.
"""

import json
import re
from http import HTTPStatus
from typing import Any, NamedTuple

from .shell import Command

_METER = re.compile(
    r" *% Total +% Received.*\n.* Speed\n"
    r"|\r? {0,2}\d{1,3}(?: {1,8}[\d.]{1,6}[kMG]?){7}"
    r"(?: {1,3}[-\d:]{7,8}){3} {1,6}[\d.]{1,6}[kMG]?\n?"
)
_HEAD = re.compile(r"\s*HTTP/[\d.]+ (\d{3})\b.*\n?((?: *[\w-]+:.*(?:\n|$))*)")
_TRACE = re.compile(r"^(?:[*<>]|[{}] \[\d+ bytes data\])(?: .*)?\n?", re.MULTILINE)
# What curl, wget, HTTPie, urllib, requests, httpx and axios say of a status.
_COMPLAINT = re.compile(
    r"^(?:curl: \(22\) .*error: |[\d: -]{20}ERROR |https?: warning: HTTP "
    r"|[\w.]*(?:Error|Exception): (?:HTTP Error |\w+ (?:error|response) '|.{0,30}status code "
    r"|(?=\d{3} \w+ Error))|HTTP Error |<Response \[)([345]\d\d)\b",
    re.MULTILINE,
)
_UNREACHABLE = re.compile(
    r"^(?:curl: \((?:6|7|28|35|52|56|60)\)|wget: unable to resolve"
    r"|[\w.]*(?:URLError|Connect\w*Error|Timeout\w*):)",
    re.MULTILINE,
)
_WRITE_OUT = re.compile(r"%\{(?:http|response)_code\}")
_TITLE = re.compile(r"(?i)<(?:title|h1)>([^<]{1,80})</|<p>Error code: (\d{3})</p>")
_PHRASES = {status.phrase.lower(): status.value for status in HTTPStatus if status >= 300}
_STATED = re.compile(
    r"(?i)(?:(?:http|error|status(?:[ _]code)?)[ :=]+)*([345]\d\d)?\W*(?:page )?(.*)", re.DOTALL
)
_STATUS_FIELDS = ("status", "statuscode", "code", "cod")
_MESSAGE_FIELDS = ("message", "detail", "msg", "errmsg", "title")
_CONTENT_FIELDS = ("id", "name", "data", "result", "results", "items")
_BAD_NEWS = re.compile(
    r"(?i)not found|no longer|\b(?:gone|moved|retired|deprecated|removed|invalid|unauthori[sz]ed"
    r"|forbidden)\b|rate limit"
)
_RETIRED = re.compile(
    r"(?i)(?:this |the )?(?:\S+ )?(?:endpoint|api|route|url)\b[^.]{0,40}"
    r"\b(?:moved|retired|removed|deprecated|no longer)"
)
_SHORT = 500
_ERROR_PAGE_CHARS = 8000


class Reply(NamedTuple):
    has_failed: bool
    status: int | None
    headers: dict[str, str]
    body: str
    is_unreachable: bool = False


def read_reply(output: str, fetcher: Command | None = None) -> Reply:
    """Read the output of a call that fetched something, with the command that did if known."""
    text = _METER.sub("", output) if "% Total" in output else output
    status, headers, body = _head(text.replace("\r\n", "\n"), fetcher)
    if fetcher and (written := _written_out(body, fetcher)):
        status, body = int(written[1]) or None, body[: written.start()]
    body = body.strip()
    ends = body if len(body) < 4 * _SHORT else "\n".join(body.splitlines()[-3:])
    if status is None and (complaints := _COMPLAINT.findall(ends)):
        status = int(complaints[-1])
        body = re.sub(r"(?m)^curl: \(22\).*", "", body).strip()
    if status is None and _UNREACHABLE.search(ends):
        return Reply(True, None, {}, body, is_unreachable=True)
    if status is not None and status >= 300:
        return Reply(status >= 400 or status in (301, 308), status, headers, body)
    is_error, stated = _error_in(body)
    return Reply(is_error, stated or status, headers, body)


def _head(text: str, fetcher: Command | None) -> tuple[int | None, dict[str, str], str]:
    """Split off the status and headers. After redirects, the last ones count."""
    if fetcher and fetcher.program == "curl" and fetcher.has_flag("v", "--verbose"):
        received = "".join(line[2:] for line in _TRACE.findall(text) if line.startswith("< "))
        text = f"{received}\n{_TRACE.sub('', text)}"
    status, headers = None, {}
    while head := _HEAD.match(text):
        fields = (line.partition(":") for line in head[2].splitlines())
        headers = {name.strip().lower(): value.strip() for name, _, value in fields}
        status, text = int(head[1]), text[head.end() :]
    return status, headers, text


def _written_out(body: str, fetcher: Command) -> re.Match[str] | None:
    """Find the status that curl's --write-out put at the end, by the format that was given."""
    if not (form := next(filter(_WRITE_OUT.search, fetcher.words), None)):
        return None
    before, after = (
        r"\S{0,200}?".join(
            r"\s*".join(map(re.escape, re.split(r"(?:\s|\\[nrt])+", literal)))
            for literal in re.split(r"%\{\w+\}", side, maxsplit=2)
        )
        for side in _WRITE_OUT.split(form, maxsplit=1)
    )
    return re.compile(rf"{before}(\d{{3}}){after}\s*$").search(body, max(0, len(body) - _SHORT))


def _error_in(body: str) -> tuple[bool, int | None]:
    """Tell whether a body is an error and nothing else, and give the status that it states."""
    if len(body) > _ERROR_PAGE_CHARS:
        return False, None
    if body.startswith("{"):
        try:
            return _error_in_json(json.JSONDecoder().raw_decode(body)[0])
        except (ValueError, RecursionError):
            return False, None
    if body.startswith("<"):
        stated = (int(code) if code else _status_of(title) for title, code in _TITLE.findall(body))
        status = next(filter(None, stated), None)
    elif len(body) >= _SHORT:
        return False, None
    elif not (status := _status_of(body)):
        return "\n" not in body and bool(_RETIRED.match(body)), None
    return status is not None and status not in (302, 303, 304, 307), status


def _status_of(text: str) -> int | None:
    """Read "404 Not Found", "Gone" or "status: 410 {...}". A number alone could be anything."""
    stated = _STATED.match(text.strip())
    assert stated is not None  # every part is optional
    words = stated[2].lower()
    if not stated[1]:
        return _PHRASES.get(re.split(r"[:.]", words)[0])
    status, is_labelled = int(stated[1]), stated.start(1) > 0
    is_named = any(words.startswith(phrase) for phrase, code in _PHRASES.items() if code == status)
    return status if is_labelled or is_named or words.startswith("error") else None


def _error_in_json(data: dict[str, Any]) -> tuple[bool, int | None]:
    fields = {name.lower().replace("_", ""): value for name, value in data.items()}
    if any(map(fields.get, _CONTENT_FIELDS)):
        return False, None  # a record, which may well be about an error
    codes = (str(fields.get(name)) for name in _STATUS_FIELDS)
    status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), None)
    said = next((str(fields[name]) for name in _MESSAGE_FIELDS if fields.get(name)), "")
    is_flagged = (
        isinstance(fields.get("error") or fields.get("errors") or None, str | dict | list | bool)
        or fields.get("errcode") not in (None, 0, "0")
        or any(fields.get(name) is False for name in ("ok", "success"))
        or fields.get("status") in ("error", "fail")
    )
    is_said = bool(said and (status or (len(fields) <= 3 and _BAD_NEWS.search(said))))
    return is_flagged or is_said, status if is_flagged or is_said else None
