"""What a command takes, is given, and gives back."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memtend.cli.page import Page, warnings_page

if TYPE_CHECKING:
    from memtend.corpus.store import Corpus
    from memtend.hosts.host import Host
    from memtend.review.stores import Stores
    from memtend.text.secrets.redactor import Redactor

PARTLY_DONE = 3


class Call(NamedTuple):
    """The command's name, and the options that every command takes."""

    name: str
    home: Path | None
    now: datetime
    json: bool
    repo: Path | None = None

    def host(self, *, may_be_empty: bool = False) -> "Host":
        from memtend.gate.catch_up import catch_up
        from memtend.store.writer import open_host

        host = open_host(self.home, may_be_empty=may_be_empty)
        catch_up(host)
        return host

    def corpus(self) -> "Corpus":
        from memtend.corpus.locate import open_corpus

        return open_corpus(self.repo)

    def stores(self) -> "Stores":
        from memtend.review.stores import open_stores

        return open_stores(self.home, self.repo)

    def redactor(self) -> "Redactor":
        return redactor_at(self.home)

    def show(self, page: Page, warnings: Iterable[str] = ()) -> None:
        """Print something ahead of the command's result."""
        redactor = self.redactor()
        page.print(sys.stdout, redactor)
        warnings_page(warnings).print(sys.stderr, redactor)

    def tell(self, page: Page) -> None:
        """Print on standard error, where it is no part of the result."""
        page.print(sys.stderr, self.redactor())

    @property
    def can_ask(self) -> bool:
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()


class Result(NamedTuple):
    type: str
    data: object
    page: Callable[[], Page]
    warnings: Sequence[str] = ()
    status: int = 0
    is_verbatim: bool = False
    """Its data and page are a program's input, and the command has redacted what they need."""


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
    """The function gets the Call, and each argument by its name."""
    return lambda run: Command(run, arguments)


def redactor_at(home: Path | None) -> "Redactor":
    """With the secrets of the profile that would be found, even if the command needs none."""
    from memtend.hosts.find import locate_if_any
    from memtend.hosts.secrets import redactor_of

    return redactor_of(locate_if_any(home))


def switch(spelling: str, help: str) -> Argument:
    return Argument(spelling, help, action="store_true")


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return min(number, 2**53)
