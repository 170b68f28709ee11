"""Patch a skill's address from a permanent redirect, a successor link or a message.

A server names the address of one call. To serve every call, its values become placeholders.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise, product
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

from memtend.hosts.skills.placeholders import fill_text, paths_in, spelled
from memtend.hosts.skills.recipe import Request, origin_of
from memtend.skills.heal.edits import rename_key, set_value
from memtend.skills.running.failure import Failure
from memtend.skills.running.request import query_fields
from memtend.text.secrets.find import PLACEHOLDER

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
_BLANK = re.compile(r"\{+\s*([\w-]+)\s*\}+|:([A-Za-z_][\w-]*)")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_RECORD_ID = re.compile(r"(?!v\d|\d{4}-\d\d)(?=.*\d\d)[\w-]*")
_ONE_TIME_NAME = re.compile(
    r"(?i)nonce|sig(?:nature)?$|token|session|expir|stamp|hash|hmac|csrf|cursor"
    r"|^x-|^(?:ts?|_|sid|state)$"
)
_SETTING = re.compile(
    r"\d{4}-\d\d-\d\d|v?\d{1,3}(?:\.\d+)?|(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,5})(?:[,_.-]\w{1,12})*|"
)
_MOST_READINGS = 256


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
    """Give the old endpoint in the new version, if `target` is only that version's root."""
    root = target.partition("?")[0].rstrip("/")
    if not any(found.end() == len(root) for found in _VERSION_SEGMENT.finditer(root)):
        return None
    path, mark, query = url.partition("?")
    version = _VERSION_SEGMENT.search(path)
    endpoint = path[version.end() :] if version else urlsplit(path).path
    return root + endpoint + mark + query


class _Part(NamedTuple):
    """A path segment or a query value."""

    label: str
    """The segment before it, or its query name."""
    value: str
    template: str = ""


def readdressed(
    text: str, request: Request, target: str, arguments: Mapping[str, Any], *, is_redirect: bool
) -> Iterator[str]:
    """List patches to this address, likeliest first. A redirect to one record's id gives none."""
    scope = {**arguments, "env": dict.fromkeys(request.credentials, PLACEHOLDER)}
    old_path, _, inline = request.url.partition("?")
    old_segments, new = old_path.split("/")[3:], urlsplit(target)
    known = _known_parts(request, old_segments, scope)
    text, additions = _with_query_renamed(text, request, dict(parse_qsl(new.query)), scope)
    segments = [_Part(a, unquote(b), b) for a, b in pairwise(["", *new.path.split("/")])]
    choices = [_templates(part, known, old_segments) for part in (*segments, *additions)]
    for reading in _likeliest(choices, [*segments, *additions], known):
        path, values = list(reading[: len(segments)]), reading[len(segments) :]
        added = [
            f"{quote(part.label, safe='')}={value}"
            for part, value in zip(additions, values, strict=True)
            if paths_in(value) or _is_setting(part)
        ]
        carried = set(paths_in([path, added]))
        lost = [segment for segment in old_segments if not carried.issuperset(paths_in(segment))]
        if is_redirect and (lost or _gains_an_id(path, old_segments, known, target)):
            continue
        # A successor link often names the collection, and not the item that was asked for.
        url = f"{new.scheme}://{new.netloc}{re.sub('/{2,}', '/', '/'.join([*path, *lost]))}"
        query = "&".join(filter(None, [inline, *added]))
        yield set_value(text, ("request", "url"), "?".join(filter(None, (url, query))))


def _known_parts(request: Request, segments: list[str], scope: Mapping[str, Any]) -> list[_Part]:
    """List what the failed call filled in: each segment or query value, then each placeholder."""
    whole = [
        *pairwise(["", *segments]),
        *((field.name, str(field.template)) for field in query_fields(request)),
    ]
    single = [(at, f"{{{{ {spelled(path)} }}}}") for at, one in whole for path in paths_in(one)]
    parts = [
        _Part(label, value, template)
        for label, template in (*whole, *single)
        if paths_in(template) and (value := fill_text(template, scope))
    ]
    spellings: dict[str, _Part] = {}
    for part in parts:
        spellings.setdefault(part.template.replace(" ", ""), part)
    return list(spellings.values())


def _with_query_renamed(
    text: str, request: Request, offered: dict[str, str], scope: Mapping[str, Any]
) -> tuple[str, list[_Part]]:
    """Rename the query fields that kept their value. Also give the offered ones that are new."""
    sent = {f.name: fill_text(str(f.template), scope).casefold() for f in query_fields(request)}
    dropped, additions = [name for name in request.query if name not in offered], []
    for name, value in offered.items():
        if name in sent:
            continue
        if former := next((old for old in dropped if sent[old] == value.casefold()), None):
            text = rename_key(text, ("request", "query", former), name)
            dropped.remove(former)
        else:
            additions.append(_Part(name, value, quote(value, safe="")))
    return text, additions


def _templates(part: _Part, known: list[_Part], old_segments: list[str]) -> list[str]:
    """List what could stand for this part of the new address."""
    suffix = "".join(_EXTENSION.findall(part.value))
    for value, ending in ((part.value, ""), (part.value.removesuffix(suffix), suffix)):
        if blank := _BLANK.fullmatch(value):
            name = blank[1] or blank[2]
            fillers = [k for k in known if paths_in(k.template)[0][0] != "env"]
            found = [k for k in fillers if paths_in(k.template) == [(name,)]] or fillers
        else:
            found = [k for k in known if k.value.casefold() == value.casefold()]
        if found:
            as_it_is = [part.template] if part.template in old_segments else []
            return [*as_it_is, *(k.template + ending for k in found)]
    return [part.template]


def _likeliest(
    choices: list[list[str]], parts: list[_Part], known: list[_Part]
) -> list[Sequence[str]]:
    """Pick the readings that use each argument once, under its old label if they can."""
    labels = {(part.label, part.template) for part in known}

    def fit(reading: Sequence[str]) -> tuple[int, int, int]:
        used = [path for template in reading for path in paths_in(template)]
        kept = sum(
            (part.label, template) in labels or paths_in(template) == [(part.label,)]
            for part, template in zip(parts, reading, strict=True)
        )
        return len(set(used)), -len(used), kept

    readings = sorted(islice(product(*choices), _MOST_READINGS), key=fit, reverse=True)
    return [reading for reading in readings if fit(reading)[:2] == fit(readings[0])[:2]]


def _is_setting(part: _Part) -> bool:
    """Tell a setting, such as format=json, from a nonce or a signature that serves one call."""
    return bool(_SETTING.fullmatch(part.value)) and not _ONE_TIME_NAME.search(part.label)


def _gains_an_id(path: list[str], old_segments: list[str], known: list[_Part], target: str) -> bool:
    """Tell whether an id took an argument's place, as when ?q=Oslo leads to /cities/3143244."""
    gained = (segment for segment in path if segment not in old_segments)
    shown = unquote(target.replace("+", " ")).casefold()
    is_argument_gone = any(part.value.casefold() not in shown for part in known)
    return is_argument_gone and any(map(_RECORD_ID.fullmatch, gained))
