"""Tell whether a plain skill is out of date, or something else went wrong."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import msgspec
from msgspec.structs import replace

from memtend.hosts.skills.recipe import Request
from memtend.skills.heal.plain.case import PlainCase
from memtend.skills.running import reply
from memtend.skills.running.failure import Cause, Failure
from memtend.skills.running.network import Answer

_WORD = re.compile(r"(?<![\w/.-])[\w.-]{3,}(?![\w/])")
_OWN_SLIP = "The error is about {word}, which the agent added and the skill does not hold."
_ONE_RECORD = "Nothing says that the API has changed, so this may concern one record only."
_REFUSED = "Nothing says that the API has changed, so the request may have been at fault."


def diagnosed(case: PlainCase, failure: Failure) -> Failure:
    """Give the failure with its cause, as a template's would be found."""
    if failure.cause == "network" or not (failure.status or case.addresses):
        return failure
    spelling = case.addresses[0].spelling if case.addresses else None
    url = failure.url or (spelling.request.url if spelling else "")
    moved_to = failure.moved_to
    if failure.status in (301, 308) and (location := failure.headers.get("location")):
        with suppress(ValueError):
            moved_to = moved_to or urljoin(url, location)
    failure = replace(failure, url=url, moved_to=moved_to)
    request, arguments = (spelling.request, spelling.arguments) if spelling else (Request(url), {})
    cause = _cause(failure, request, arguments)
    if cause == "shape":  # an error with no status, in words that name no known trouble
        is_pointing = spelling and any(spelling.successors(replace(failure, cause="gone")))
        cause = "gone" if is_pointing else "reported"
    return replace(failure, cause=cause)


def _cause(failure: Failure, request: Request, arguments: dict[str, Any]) -> Cause:
    status, said = failure.status or 200, "\n".join(reply.complaints(failure.body))
    answer = Answer(status, "", failure.headers, failure.body, failure.url, failure.moved_to)
    if reply.is_sign_in_page(answer, request, failure.body):
        return "credential"
    if status in (301, 308) or (failure.moved_to and status < 400):
        return "moved"
    if status >= 300:
        cause = reply.error_cause(answer, failure.body, request, arguments)
        # We do not know which key a plain skill sends, so a bare refusal is a bad one.
        return "credential" if cause == "auth" and not reply.tells_of_a_change(said) else cause
    if not failure.body:
        return "reported"
    if re.search(r"(?i)not found", said):
        return _cause(replace(failure, status=404), request, arguments)
    try:
        data = msgspec.json.decode(failure.body)
    except (ValueError, RecursionError):
        data = {"message": said}
    return reply.lack_cause(answer, data, request, ())


def doubt(case: PlainCase, failure: Failure) -> str | None:
    """Say why a failure that could be API drift is likelier something else."""
    said = "\n".join(reply.complaints(failure.body)) if case.addresses else failure.body
    if not case.addresses or failure.cause == "parameter":
        skill = {word for lines in case.files.values() for word in _WORD.findall("\n".join(lines))}
        added = set(_WORD.findall(case.incident.command)) - skill
        if blamed := added.intersection(word.rstrip(".") for word in _WORD.findall(said)):
            return _OWN_SLIP.format(word=min(blamed)[:40])
    if not case.addresses or reply.tells_of_a_change(said):
        return None
    spelling = case.addresses[0].spelling
    if failure.cause == "parameter" and not reply.ABSENCE.search(said):
        return _REFUSED
    is_of_a_record = failure.cause in ("gone", "moved") and spelling.names_a_record
    return _ONE_RECORD if is_of_a_record and not any(spelling.successors(failure)) else None
