"""Print a result or an error, redacted: one JSON envelope for scripts, a page for people."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from memtend.cli.call import Result
from memtend.cli.page import Hint, Page, diff_page, warnings_page
from memtend.cli.parser import split_options
from memtend.client import Client
from memtend.core.errors import MemtendError
from memtend.core.json_text import without_nulls

_BEYOND_ASCII = re.compile(r"[^\x00-~]+")
_USAGE = (
    "ERR_INVALID_FLAG",
    "ERR_MISSING_ARGUMENT",
    "ERR_REPO_REQUIRED",
    "ERR_UNEXPECTED_ARGUMENT",
    "ERR_UNKNOWN_COMMAND",
)


@dataclass(frozen=True)
class Output:
    client: Client
    """Says whose secrets are redacted."""
    json: bool = False
    dense: bool = False

    def result(self, result: Result) -> int:
        if self.json:
            self._envelope({"type": result.type, "data": data_of(result, self.client)})
        else:
            result.page().print(sys.stdout, None if result.is_verbatim else self.client)
        warnings_page(result.warnings).print(sys.stderr, self.client)
        return result.status

    def error(self, error: MemtendError) -> int:
        if self.json:
            self._envelope(self.client.redactor().data(self.client.describe(error)))
        else:
            error_page(error).print(sys.stderr, self.client)
        return 2 if error.code in _USAGE else 1

    def _envelope(self, fields: Mapping[str, object]) -> None:
        envelope = {"apiVersion": "1", **fields}
        if self.dense:
            envelope = without_nulls(envelope)
        try:
            line = msgspec.json.encode(envelope)
            text = (line if self.dense else msgspec.json.format(line, indent=2)).decode()
        except UnicodeEncodeError:  # a path that is not text; this way is ten times slower
            separators = (",", ":") if self.dense else None
            text = json.dumps(envelope, indent=None if self.dense else 2, separators=separators)
        # ASCII only: it is right in any locale, and no control character reaches a terminal.
        if not text.isascii() or "\x7f" in text:
            text = _BEYOND_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], text)
        print(text, flush=True)


def data_of(result: Result, client: Client) -> Any:
    """Give the result's data as it may leave, in plain JSON values."""
    if result.is_verbatim:
        return msgspec.to_builtins(result.data)
    return client.redactor().data(result.data)


def client_in(arguments: Sequence[str]) -> Client:
    """Make the client that the common options name, also in a call that does not parse."""
    options, values = split_options(arguments)[0], {}
    for word, following in zip_longest(options, options[1:]):
        flag, equals, value = word.partition("=")
        if equals or following is not None:
            values[flag] = value if equals else following
    paths = {flag: Path(value) for flag, value in values.items()}
    repo, agent = paths.get("--repo") or paths.get("--root"), values.get("--agent", "").lower()
    return Client(paths.get("--home"), repo, agent or None, project=paths.get("--project"))


def error_page(error: MemtendError) -> Page:
    page = Page().line(error.message, label=("error: ", "bold red"))
    if isinstance(diff := (error.data or {}).get("diff"), str):
        page.extend(diff_page(diff))
    for suggestion in error.suggestions:
        page.line(Hint(suggestion), label=("  → ", "dim"))
    return page
