"""Read an address as a plain skill spells it, and spell the one that the server points to.

The address is turned into a template's request, so that the same rules serve both kinds of skill.
"""

import json
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, quote, unquote

from memtend.hosts.skills.placeholders import arguments_in
from memtend.hosts.skills.recipe import Request, request_in
from memtend.skills.heal.new_address import new_addresses
from memtend.skills.running.failure import Failure
from memtend.text.secrets.find import PLACEHOLDER

BLANK = re.compile(
    r"\$\{[^{}]*\}|\$\w+|\{+[^{}]*\}+|<[^<>\s]+>|(?<![^/]):[a-z_]\w*|%[sd]\b"
    r"|(?<![^/=])[A-Z][A-Z\d_]+(?![^/&?.\s\"'`])"
)
"""What the agent fills in: `$VAR`, `{name}`, `<id>`, `:id`, `%s` or `CITY`."""
ADDRESS = re.compile(
    r"""https?://(?:<[^<>\n/]{1,40}>|[^\s"'`<>()|;\\，。；、（）「」“”])+(?<![.,:!?*])"""
)

_UNFILLED = re.compile(rf"[${{}}<>]|{re.escape(PLACEHOLDER)}")
_SLOT = re.compile(r"\{\{ (\w+) \}\}")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
# A server's words end up in a shell line, so they may hold nothing that a shell would act on.
_HARMLESS = re.compile(r"[\w.:%~,+-]*", re.ASCII)


class Spelling:
    """A written address, with the values that one call gave to its blanks and its examples."""

    def __init__(self, written: str, called: str) -> None:
        self.written = written
        self.arguments: dict[str, str] = {}
        self._spelled: dict[str, str] = {}
        self._unknown: set[str] = set()
        self._scheme = "" if "://" in written else f"{called.partition('://')[0] or 'http'}://"
        path, _, inline = (self._scheme + written).partition("#")[0].partition("?")
        called_path, _, called_query = called.partition("#")[0].partition("?")
        parts, values = path.split("/"), called_path.split("/")[3:]
        if path.rstrip("/").count("/") != called_path.rstrip("/").count("/"):
            values = []  # which segment fills which blank cannot be told
        segments = [
            self._segment(part, values[at] if at < len(values) else None)
            for at, part in enumerate(parts[3:])
        ]
        sent = dict(parse_qsl(called_query))
        fields = (field.partition("=") for field in inline.split("&") if field)
        query = {name: self._slot(value, sent.get(name), name) for name, _, value in fields}
        self.request = Request("/".join([*parts[:3], *segments]), query=query)

    @property
    def names_a_record(self) -> bool:
        return bool(arguments_in(self.request.url))

    @property
    def is_whole(self) -> bool:
        """Whether each blank has a value."""
        return not self._unknown

    def address(self) -> str | None:
        """Give the address less its query fields of unknown value. None if its path is unknown."""
        if self._unknown & arguments_in(self.request.url):
            return None
        query = (
            f"{name}={slot}"
            for name, slot in self.request.query.items()
            if not self._unknown & arguments_in(slot)
        )
        return self._filled("?".join(filter(None, [self.request.url, "&".join(query)])))

    def as_respelled(self, written: str) -> "Spelling":
        """Read another address, in which this one's blanks have the same values."""
        values = {
            self._spelled[n]: self.arguments[n] for n in self.arguments.keys() - self._unknown
        }
        tokens = re.split(r"([/?&=]|\.[a-z]{2,5}(?=\?|$))", written)
        called = "".join(quote(values[t], safe="") if t in values else t for t in tokens)
        return Spelling(written, called if "://" in called else self._scheme + called)

    def successors(self, failure: Failure) -> Iterator[str]:
        """Spell each address that the failure points to, the likeliest first."""
        for text in new_addresses(self._as_skill(), self.request, failure, self.arguments):
            if (request := request_in(text)) and request != self.request:
                yield from filter(None, [self._spell(request)])

    def _segment(self, written: str, called: str | None) -> str:
        if not written or (called in (None, written) and not BLANK.search(written)):
            return written
        suffix = "".join(_EXTENSION.findall(written))
        value = called and unquote(called.removesuffix(suffix))
        return self._slot(written.removesuffix(suffix), value, "") + suffix

    def _slot(self, written: str, value: str | None, label: str) -> str:
        """Make a placeholder, named as the skill names it, since the server may too."""
        is_blank = bool(BLANK.search(written))
        name = re.sub(r"[^a-z\d_]", "", (written if is_blank else label).lower())
        if not name[:1].isalpha() or name in (*self.arguments, "env"):
            name = f"value{len(self.arguments)}"
        if _UNFILLED.search(value or "") or (is_blank and value in (None, written)):
            self._unknown.add(name)
        self.arguments[name], self._spelled[name] = value or unquote(written), written
        return f"{{{{ {name} }}}}"

    def _filled(self, template: str) -> str:
        return _SLOT.sub(lambda slot: quote(self.arguments[slot[1]], safe=""), template)

    def _as_skill(self) -> str:
        query = (f"    {json.dumps(n)}: {json.dumps(v)}" for n, v in self.request.query.items())
        lines = ["kind: template", "request:", f"  url: {json.dumps(self.request.url)}"]
        lines += ["  query:", *query] if self.request.query else []
        block = "".join(f"    {line}\n" for line in lines)
        return f"---\nmetadata:\n  memtend:\n{block}---\n"

    def _spell(self, request: Request) -> str | None:
        path, _, added = request.url.partition("?")
        now_in_path = arguments_in(path)
        if now_in_path & self._unknown and path.count("/") > self.request.url.count("/"):
            return None  # it may hold the very value that we do not know
        kept = [f"{n}={v}" for n, v in request.query.items() if not arguments_in(v) & now_in_path]
        template = "?".join(filter(None, [path, "&".join(filter(None, [*kept, added]))]))
        new = set(re.split("[/?&=]", _SLOT.sub("", template))) - set(
            re.split("[/?&=]", self.written)
        )
        is_harmless = all(map(_HARMLESS.fullmatch, new))
        if not is_harmless or not set(_SLOT.findall(template)) <= self._spelled.keys():
            return None
        return _SLOT.sub(lambda slot: self._spelled[slot[1]], template).removeprefix(self._scheme)
