"""What a command takes, is given, and gives back."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memtend.cli.page import Page, warnings_page
from memtend.client import Client
from memtend.core.errors import MemtendError

PARTLY_DONE = 3


@dataclass(frozen=True)
class Call:
    """The command's name, and the options that every command takes."""

    name: str
    home: Path | None
    now: datetime
    json: bool
    repo: Path | None = None
    agent: str | None = None
    project: Path | None = None

    @cached_property
    def client(self) -> Client:
        return Client(self.home, self.repo, self.agent, self.now, project=self.project)

    @property
    def can_ask(self) -> bool:
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()

    def require_hermes(self) -> None:
        if not self.client.is_hermes:
            problem = f"{self.name} is only for Hermes, and not for the agent {self.agent}."
            raise MemtendError("ERR_INVALID_FLAG", problem, "Leave out --agent, or see: memtend -h")

    def show(self, page: Page, warnings: Iterable[str] = ()) -> None:
        """Print something ahead of the command's result."""
        page.print(sys.stdout, self.client)
        self.tell(warnings_page(warnings))

    def tell(self, page: Page) -> None:
        """Print on standard error, where it is no part of the result."""
        page.print(sys.stderr, self.client)


class Result(NamedTuple):
    type: str
    data: object
    view: Page | Callable[[], Page]
    """A function, where the page is costly and JSON may be all that is wanted."""
    warnings: Sequence[str] = ()
    status: int = 0
    is_verbatim: bool = False
    """Its data and page are a program's input, and the command has redacted what they need."""

    def page(self) -> Page:
        return self.view if isinstance(self.view, Page) else self.view()


class Argument:
    """The parameters of argparse's `add_argument`."""

    def __init__(self, spelling: str, help: str, **settings: Any) -> None:
        self.spelling = spelling
        self.name = spelling.lstrip("-").replace("-", "_")
        self.settings = {"help": help, **settings}


class Command(NamedTuple):
    run: Callable[..., Result]
    arguments: Sequence[Argument]


def command(*arguments: Argument) -> Callable[[Callable[..., Result]], Command]:
    """Declare a command. Its function gets the Call, and each argument by its name."""
    return lambda run: Command(run, arguments)


def switch(spelling: str, help: str) -> Argument:
    return Argument(spelling, help, action="store_true")


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return min(number, 2**53)
