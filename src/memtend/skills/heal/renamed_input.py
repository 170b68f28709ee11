"""A new name for a parameter or for the credential's header, where the server's error gives it."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from memtend.profile.placeholders import paths_in, spelled
from memtend.profile.recipe import Request
from memtend.skills.heal.text_edits import rename_key, set_value
from memtend.skills.running.failure import Failure

_QUOTE = r"[\s:=\\\"'`‘’“”]*"
_NAME = r"([A-Za-z_][\w-]*)"
_FILLER = r"(?:(?:the|a|an|required|query|request|body|new|param|parameter|field|argument)\b\s*)*"
_NEW_NAME = re.compile(
    rf"(?i)(?:renamed(?: to| as)?|\buse|is now(?: called| named)?|replaced (?:by|with)|did you mean"
    rf"|\bmissing|\brequired|\bexpected|\bpass|\bsend|(?:new|renamed)_\w+|\bto)\b"
    rf"{_QUOTE}{_FILLER}{_QUOTE}\[?{_QUOTE}{_NAME}"
    rf"|{_NAME}{_QUOTE}(?:parameter |field )?is (?:required|missing)"
    rf"|\"loc\": \[\"\w+\", \"{_NAME}\""
)
_NO_NAME = re.compile(r"(?i)the|an?|param\w*|field|is|to|be|for|in|of|or|and|it|msg|type|loc|value")
_HEADER = re.compile(
    r"(?i)\b(X-[\w-]+|[\w-]*Api-?Key|Authorization|[a-z]+-(?:token|key))\b"
    r"|[\"'`]([\w-]+)[\"'`] header|header:? [\"'`]([\w-]+)"
)
_SCHEME = re.compile(r"Authorization: ?([A-Z]\w+) |\b([A-Z]\w+)\W? (?:scheme|prefix)")
_MOST_GUESSES = 3


def renamed_parameters(text: str, request: Request, failure: Failure) -> Iterator[str]:
    inline = dict(parse_qsl(request.url.partition("?")[2]))
    body = request.json if isinstance(request.json, dict) else {}
    sent = {**inline, **request.query, **body}
    found = ("".join(groups) for groups in _NEW_NAME.findall(failure.body))
    names = [n for n in dict.fromkeys(found) if n not in sent and not _NO_NAME.fullmatch(n)]
    for new in names[:_MOST_GUESSES]:
        blamed = [
            old for old in sent if re.search(rf"(?<![\w-]){re.escape(old)}(?![\w-])", failure.body)
        ]
        alike = [old for old in sent if (new,) in paths_in(sent[old])]
        filled = [old for old in sent if any(p[0] != "env" for p in paths_in(sent[old]))]
        suspects = next((group for group in (blamed, alike, filled) if len(group) == 1), [])
        for old in suspects:
            if old in inline:
                url = re.sub(rf"(?<=[?&]){re.escape(old)}(?==)", new, request.url)
                yield set_value(text, ("request", "url"), url)
            for section in ("query", "json", "body"):
                yield rename_key(text, ("request", section, old), new)


def moved_credentials(text: str, request: Request, failure: Failure) -> Iterator[str]:
    carriers = [
        (name, path)
        for name, value in request.headers.items()
        for path in paths_in(value)
        if path[0] == "env"
    ]
    if len(carriers) != 1:
        return
    [(old, path)] = carriers
    key, challenge = f"{{{{ {spelled(path)} }}}}", failure.headers.get("www-authenticate", "")
    stated = ["".join(groups) for groups in _SCHEME.findall(failure.body)]
    schemes = [
        *stated,
        *re.findall(r"^[A-Za-z]+(?![\w-])", challenge),
        *re.findall("Bearer", failure.body),
    ]
    named = ("".join(groups) for groups in _HEADER.findall(f"{failure.body} {challenge}"))
    others = [name for name in named if name.lower() not in (old.lower(), "authorization")]
    ways = [(name, key) for name in sorted(others, key=lambda name: "-" not in name)]
    # Basic and Digest need the key encoded, which a placeholder cannot do.
    ways += [("Authorization", f"{s} {key}") for s in schemes if s not in ("Basic", "Digest")]
    for name, value in list(dict.fromkeys(ways))[:_MOST_GUESSES]:
        if (name.lower(), paths_in(value), value.split()[0]) != (
            old.lower(),
            [path],
            str(request.headers[old]).split()[0],
        ):
            edited = set_value(text, ("request", "headers", old), value)
            yield rename_key(edited, ("request", "headers", old), name)
