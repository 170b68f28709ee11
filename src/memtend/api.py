"""The Python API. Each method is the command of that name, and gives that command's JSON `data`."""

import os
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from memtend.cli.call import redactor_at
from memtend.cli.output import data_of, home_in
from memtend.cli.parser import dispatch
from memtend.core.actor import acting
from memtend.core.errors import MemtendError, missing_extra, storage_error
from memtend.text.secrets.redactor import Redactor

__all__ = ["Memtend", "MemtendError"]

Data = dict[str, Any]
Subsystem = Literal["memory", "skills"]
Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Memtend:
    """A profile and a corpus. Either is found as the command line finds it, unless it is given."""

    home: Folder = None
    repo: Folder = None

    def audit(self) -> Data:
        return self.call("audit")

    def trim(
        self, *, force: bool = False, target: float | None = None, model: str | None = None
    ) -> Data:
        return self.call("trim", force=force, target=target, model=model)

    def trim_apply(self, words: str, *, proposal: str | None = None) -> Data:
        return self.call("trim apply", words, proposal=proposal)

    def memory_add(self, text: str, *, target: Literal["memory", "user"] = "memory") -> Data:
        return self.call("memory add", text, target=target)

    def review(self) -> Data:
        return self.call("review")

    def diff(self, subsystem: Subsystem, id: str) -> Data:
        return self.call(f"{subsystem} diff", id)

    def approve(self, subsystem: Subsystem, id: str, *, expect: str | None = None) -> Data:
        return self.call(f"{subsystem} approve", id, expect=expect)

    def reject(self, subsystem: Subsystem, id: str, *, reason: str | None = None) -> Data:
        return self.call(f"{subsystem} reject", id, reason=reason)

    def curate_run(
        self, *, model: str | None = None, ref: str | None = None, dry_run: bool = False
    ) -> Data:
        return self.call("curate run", model=model, ref=ref, dry_run=dry_run)

    def curate_merge(self, ref: str, *, strict: bool = False) -> Data:
        return self.call("curate merge", ref, strict=strict)

    def undo(self, event: str | None = None) -> Data:
        return self.call("undo", *([event] if event is not None else []))

    def call(self, command: str, *arguments: str, **flags: object) -> Data:
        """Any command. `dry_run=True` is --dry-run, a list repeats a flag, and None omits it."""
        words = [*command.split(), "--json"]
        for name, given in {"home": self.home, "repo": self.repo, **flags}.items():
            flag = f"--{name.replace('_', '-')}"
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None and value is not False:
                    words.append(flag if value is True else f"{flag}={value}")
        home = home_in(words)
        try:
            with acting("python"):
                result = dispatch([*words, *(["--", *arguments] if arguments else [])])
        except MemtendError as error:
            _redact(error, redactor_at(home))
            raise
        except OSError as error:
            raise _redact(storage_error(error), redactor_at(home)) from error
        except ImportError as error:
            raise missing_extra(error) or error from None
        data: Data = msgspec.json.decode(
            msgspec.json.encode(data_of(result, home) if result else {})
        )
        return data


def _redact(error: MemtendError, redactor: Redactor) -> MemtendError:
    """In place, so that it keeps its class and its traceback."""
    error.message = redactor.text(error.message)
    error.args = (error.message,)
    error.suggestions = tuple(map(redactor.text, error.suggestions))
    error.data = redactor.data(error.data)
    return error
