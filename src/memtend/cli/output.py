"""Print a result or an error: one JSON envelope for scripts, a page for people."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec

from memtend.cli.call import Result
from memtend.cli.page import Page, diff_page
from memtend.core.errors import MemtendError

_USAGE = (
    "ERR_INVALID_FLAG",
    "ERR_MISSING_ARGUMENT",
    "ERR_REPO_REQUIRED",
    "ERR_UNEXPECTED_ARGUMENT",
    "ERR_UNKNOWN_COMMAND",
)


@dataclass(frozen=True)
class Output:
    json: bool = False
    dense: bool = False

    def result(self, result: Result) -> int:
        if self.json:
            self._envelope({"type": result.type, "data": result.data})
        else:
            result.page().print(sys.stdout)
        warn(result.warnings)
        return result.status

    def error(self, error: MemtendError) -> int:
        from memtend.judge.secrets import redact

        if self.json:
            message, suggestions = redact(error.message), list(map(redact, error.suggestions))
            fields = {"code": error.code, "error": message, "suggestions": suggestions}
            self._envelope(fields | ({"data": error.data} if error.data else {}))
        else:
            error_page(error).print(sys.stderr)
        return 2 if error.code in _USAGE else 1

    def _envelope(self, fields: Mapping[str, object]) -> None:
        envelope = msgspec.to_builtins({"apiVersion": "1", **fields})
        # ASCII only: it is right in any locale, and no control character reaches a terminal.
        line = json.dumps(
            _without_nulls(envelope) if self.dense else envelope, separators=(",", ":")
        )
        try:
            text = line if self.dense else msgspec.json.format(line, indent=2)
        except msgspec.DecodeError:  # a path that is not text; this way is ten times slower
            text = json.dumps(envelope, indent=2)
        print(text, flush=True)


def error_page(error: MemtendError) -> Page:
    """Redacted, as it may quote what was typed or staged."""
    from memtend.judge.secrets import redact

    page = Page().line(redact(error.message), label=("error: ", "bold red"))
    if isinstance(diff := (error.data or {}).get("diff"), str):
        page.extend(diff_page(diff))
    for suggestion in error.suggestions:
        page.line(redact(suggestion), label=("  → ", "dim"))
    return page


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        Page().line(warning, label=("warning: ", "yellow")).print(sys.stderr)


def _without_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list | tuple) else value
