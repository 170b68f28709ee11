"""The Python API. Each method is the command of that name, and gives that command's JSON `data`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from memtend.client import Client
from memtend.core.actor import acting
from memtend.core.errors import MemtendError, missing_extra, storage_error

__all__ = ["Memtend", "MemtendError"]

Data = dict[str, Any]
Subsystem = Literal["memory", "skills"]
Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Memtend:
    """An agent's files and a corpus. Either is found as by the command line, unless it is given."""

    home: Folder = None
    repo: Folder = None
    agent: str | None = None
    project: Folder = None

    def audit(self) -> Data:
        return self._ask(lambda client: client.memory.audit())

    def trim(
        self, *, force: bool = False, target: float | None = None, model: str | None = None
    ) -> Data:
        return self._ask(lambda c: c.trims.propose(force=force, target=target, model=model))

    def trim_apply(self, words: str, *, proposal: str | None = None) -> Data:
        return self._ask(lambda client: client.trims.answer(words, proposal))

    def memory_add(self, text: str, *, target: Literal["memory", "user"] = "memory") -> Data:
        from memtend.client.memory import MemoryWrite, Target

        known = [name for name in get_args(Target) if name == str(target or "memory").lower()]
        if not known:
            raise MemtendError("ERR_INVALID_FLAG", "That is no target.", "Say memory or user.")
        return self._ask(lambda client: client.memory.write(MemoryWrite("add", known[0], text)))

    def review(self) -> Data:
        return self._ask(lambda client: client.queue.inbox())

    def diff(self, subsystem: Subsystem, id: str) -> Data:
        from memtend.client.queue import joined

        return self._ask(lambda client: joined(list(client.writes(subsystem).show([id]))))

    def approve(self, subsystem: Subsystem, id: str, *, expect: str | None = None) -> Data:
        return self._ask(lambda client: client.writes(subsystem).approve([id], expect))

    def reject(self, subsystem: Subsystem, id: str, *, reason: str | None = None) -> Data:
        return self._ask(lambda client: client.writes(subsystem).reject([id], reason))

    def curate_run(
        self, *, model: str | None = None, ref: str | None = None, dry_run: bool = False
    ) -> Data:
        return self._ask(lambda client: client.corpus.curate(model=model, ref=ref, dry_run=dry_run))

    def curate_merge(self, ref: str, *, strict: bool = False) -> Data:
        return self._ask(lambda client: client.corpus.merge(ref, strict=strict))

    def undo(self, event: str | None = None) -> Data:
        return self._ask(lambda client: client.history.undo(event))

    def call(self, command: str, *arguments: str, **flags: object) -> Data:
        """Run any command. `dry_run=True` is --dry-run, a list repeats a flag, None omits it."""
        from memtend.cli.output import client_in, data_of
        from memtend.cli.parser import dispatch

        words = [*command.split(), "--json"]
        for name, given in {**vars(self), **flags}.items():
            flag = f"--{name.replace('_', '-')}"
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None and value is not False:
                    words.append(flag if value is True else f"{flag}={value}")

        def run(client: Client) -> object:
            result = dispatch([*words, *(["--", *arguments] if arguments else [])])
            return data_of(result, client) if result else {}

        return _guarded(client_in(words), run)

    def _ask(self, work: Callable[[Client], object]) -> Data:
        if self.repo is not None and not str(self.repo).strip():  # it must not mean this folder
            raise MemtendError("ERR_INVALID_FLAG", "The repo is empty.", "Name a folder, or None.")
        folders = (self.home, self.repo, self.project)
        home, repo, project = (None if path is None else Path(path) for path in folders)
        client = Client(home, repo, self.agent and self.agent.lower(), project=project)

        def run(client: Client) -> object:
            record = work(client)  # first, as it may bring new secrets
            return client.redactor().data(record)

        return _guarded(client, run)


def _guarded(client: Client, run: Callable[[Client], object]) -> Data:
    """Give what `run` gives as plain JSON values, or raise its error without secrets."""
    try:
        with acting("python"):
            data: Data = msgspec.json.decode(msgspec.json.encode(run(client)))
            return data
    except MemtendError as error:
        _redact(error, client)
        raise
    except OSError as error:
        raise _redact(storage_error(error), client) from error
    except ImportError as error:
        raise missing_extra(error) or error from None


def _redact(error: MemtendError, client: Client) -> MemtendError:
    """Redact it in place, so that it keeps its class and its traceback."""
    redactor = client.redactor()
    error.message = redactor.text(error.message)
    error.args = (error.message,)
    error.suggestions = tuple(redactor.text(client.pasteable(text)) for text in error.suggestions)
    error.data = redactor.data(error.data)
    return error
