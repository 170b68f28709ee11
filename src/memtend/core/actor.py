"""Track who is acting, and through which surface. Each surface says so once, for every event."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from memtend.core.records import Record
from memtend.core.text import printable

_NAME_CHARS = 100


class Actor(Record, frozen=True):
    user: str
    """The operating system's user, or the sender of a chat message."""
    surface: str
    """cli, python, panel, chat, mcp, hermes or tick."""


_acting: ContextVar[tuple[str, str | None]] = ContextVar("acting", default=("cli", None))


def current() -> Actor:
    surface, sender = _acting.get()
    return Actor(printable(sender or _system_user())[:_NAME_CHARS], surface)


@contextmanager
def acting(surface: str, sender: str | None = None) -> Iterator[None]:
    """Put down what is recorded inside to this surface, and to `sender` if it names one."""
    token = _acting.set((surface, sender))
    try:
        yield
    finally:
        _acting.reset(token)


def _system_user() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
