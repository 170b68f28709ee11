"""Our folder in the profile: its lock, and keeping it out of the owner's git."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memtend.core.files import write_atomically
from memtend.core.locks import locked
from memtend.hosts.host import Host

_IGNORE_ALL = b"# memtend, format 1. This folder holds exact copies, credentials included.\n*\n"


@contextmanager
def own_files(host: Host) -> Iterator[None]:
    """Shut out other memtend processes only, to update a file under memtend/."""
    with locked(host.state / "lock"):
        hide_from_git(host)
        yield


def hide_from_git(host: Host) -> None:
    """Give our folder a .gitignore of its own. One that the owner has changed stays."""
    path = host.state / ".gitignore"
    with suppress(OSError):  # where that cannot be written, neither can anything to hide
        if not path.exists():
            write_atomically(path, _IGNORE_ALL)
