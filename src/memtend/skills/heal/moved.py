"""A new address, where the server gives one: a permanent redirect, a successor link, a message."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urljoin, urlsplit

from memtend.hosts.skills.recipe import Request, origin_of
from memtend.skills.heal.address_template import readdressed
from memtend.skills.heal.text_edits import set_value
from memtend.skills.running.failure import Failure

_LINK = re.compile(r"<([^<>]+)>[^,<]*?rel=\"?[^\",;]*\b(?:successor-version|latest-version)")
_POINTER = re.compile(
    r"(?i)(?:\bmoved|successor|\breplace|\bsupersed|\bmigrat|\buse\b|\blocation\b|\bnow\b"
    r"|\bnew[ _-]?(?:url|end|loc|path)|\btry\b|\bswitch|\bupgrade)[^/]{0,40}?"
    r"(?P<address>https?://[^\s\"'<>`\\]+|(?<![\w<])/[\w{:][^\s\"'<>`\\]*)"
)
_HELP = re.compile(r"(?i)\bdoc|\bsee\b|\bguide|\bhelp|\bchangelog|\bstatus\b|\bsupport\b")
_NEXT_VERSION = re.compile(
    r"(?i)\b(?:(?:upgrade|migrate|switch|moved?) to|use|replaced (?:by|with)) (?:the |api )*"
    r"(?:v|version )(\d+(?:\.\d+)*)\b"
)
_VERSION_SEGMENT = re.compile(r"(?<=[^/]/)(v|(?=\d\.\d))\d+(?:\.\d+)*(?=/|$)")


def new_addresses(
    text: str, request: Request, failure: Failure, arguments: Mapping[str, Any]
) -> Iterator[str]:
    for address in dict.fromkeys(_successors(failure)):
        try:
            target = urljoin(failure.url, address)
        except ValueError:
            continue
        if not origin_of(target) or _is_downgrade(request.url, target):
            continue
        if url := _under_root(request.url, target):
            yield set_value(text, ("request", "url"), url)
        # With no trial, only the likelier reading of a root can be offered.
        if not url or request.method == "GET":
            is_redirect = address == failure.moved_to
            yield from readdressed(text, request, target, arguments, is_redirect=is_redirect)
    if failure.cause == "gone":
        path, mark, query = request.url.partition("?")
        for number in _NEXT_VERSION.findall(failure.body):
            url = _VERSION_SEGMENT.sub(rf"\g<1>{number}", path, count=1) + mark + query
            yield set_value(text, ("request", "url"), url)


def _successors(failure: Failure) -> Iterator[str]:
    if failure.moved_to:
        yield failure.moved_to
    yield from _LINK.findall(failure.headers.get("link", ""))
    if failure.cause == "gone":
        yield from filter(None, [failure.headers.get("location")])
        for pointer in _POINTER.finditer(failure.body):
            address = pointer["address"].rstrip(".,;:!)")
            if not _HELP.search(pointer[0]) and address != urlsplit(failure.url).path:
                yield address


def _is_downgrade(old: str, new: str) -> bool:
    return urlsplit(old).scheme == "https" != urlsplit(new).scheme


def _under_root(url: str, target: str) -> str | None:
    """The old endpoint in the new version, if `target` is only that version's root."""
    root = target.partition("?")[0].rstrip("/")
    if not any(found.end() == len(root) for found in _VERSION_SEGMENT.finditer(root)):
        return None
    path, mark, query = url.partition("?")
    version = _VERSION_SEGMENT.search(path)
    endpoint = path[version.end() :] if version else urlsplit(path).path
    return root + endpoint + mark + query
