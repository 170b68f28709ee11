"""A new address, where the server gives one: a permanent redirect, a successor link, a message."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

from memtend.judge.secrets import PLACEHOLDER
from memtend.profile.placeholders import as_text, fill_text, paths_in
from memtend.profile.recipe import Request, origin_of
from memtend.skills.heal.text_edits import rename_key, set_value
from memtend.skills.running.failure import Failure

_LINK = re.compile(r"<([^<>]+)>[^,<]*?rel=\"?[^\",;]*\b(?:successor-version|latest-version)")
_POINTER = re.compile(
    r"(?i)(?:\bmoved|successor|\breplace|\bsupersed|\bmigrat|\buse\b|\blocation\b|\bnow\b"
    r"|\bnew[ _-]?(?:url|end|loc|path)|\btry\b|\bswitch)[^/]{0,40}?"
    r"(?P<address>https?://[^\s\"'<>`\\]+|(?<![\w<])/[\w{:][^\s\"'<>`\\]*)"
)
_HELP = re.compile(r"(?i)\bdoc|\bsee\b|\bguide|\bhelp|\bchangelog|\bstatus\b|\bsupport\b")


def new_addresses(
    text: str, request: Request, failure: Failure, arguments: Mapping[str, Any]
) -> Iterator[str]:
    for address in dict.fromkeys(_successors(failure)):
        try:
            target = urljoin(failure.url, address)
        except ValueError:
            continue
        if origin_of(target) and not _is_downgrade(request.url, target):
            yield from _readdressed(text, request, target, arguments)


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


def _readdressed(
    text: str, request: Request, target: str, arguments: Mapping[str, Any]
) -> Iterator[str]:
    """The server names the address of one call. Its values must become placeholders again."""
    scope = {**arguments, "env": dict.fromkeys(request.credentials, PLACEHOLDER)}
    old_path, _, inline = request.url.partition("?")
    old_segments, new = old_path.split("/")[3:], urlsplit(target)
    by_value = {
        spelling: f"{{{{ {name} }}}}"
        for name, value in arguments.items()
        for spelling in (as_text(value), f"{{{name}}}", f":{name}")
        if spelling and spelling not in old_segments
    } | {fill_text(segment, scope): segment for segment in old_segments if paths_in(segment)}
    segments = [by_value.get(unquote(segment), segment) for segment in new.path.split("/")]
    sent = {k: fill_text(str(v), scope) for k, v in (*request.query.items(), *parse_qsl(inline))}
    offered, added = dict(parse_qsl(new.query)), [inline] if inline else []
    for key, value in offered.items():
        former = [old for old in request.query if sent[old] == value and old not in offered]
        if key not in sent and len(former) == 1:
            text = rename_key(text, ("request", "query", former[0]), key)
        elif key not in sent:
            added.append(f"{quote(key, safe='')}={by_value.get(value) or quote(value, safe='')}")
    # A successor link often names the collection, and not the item that was asked for.
    carried = set(paths_in([segments, added]))
    segments += [segment for segment in old_segments if not carried.issuperset(paths_in(segment))]
    url = f"{new.scheme}://{new.netloc}{re.sub('/{2,}', '/', '/'.join(segments))}"
    yield set_value(text, ("request", "url"), "?".join(filter(None, (url, "&".join(added)))))
