"""The folder of our state: its place, its lock, and keeping it out of the owner's git."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memtend.core.files import locked, write_atomically
from memtend.core.text import digest
from memtend.hosts.host import Host

_IGNORE_ALL = b"# memtend, format 1. This folder holds exact copies, credentials included.\n*\n"


def state_outside(agent: str, location: Path, *others: Path) -> Path:
    """Give the folder for our state on a host whose own folders must stay free of it.

    It is named after `location`. The `others` also tell it from the rest.
    """
    name = re.sub(r"[^A-Za-z0-9]+", "-", location.name).strip("-")[:40]
    key = digest(b"\0".join(map(os.fsencode, (location, *others))))[:12]
    return state_root() / agent / f"{name}-{key}"


def state_root() -> Path:
    if not (root := os.environ.get("MEMTEND_STATE", "").strip()):
        from platformdirs import user_data_dir

        root = user_data_dir("memtend", appauthor=False)
    return Path(os.path.abspath(os.path.expanduser(root)))


@contextmanager
def own_files(host: Host) -> Iterator[None]:
    """Shut out other memtend processes only, to update a file of our state."""
    with locked(host.state / "lock"):
        hide_from_git(host)
        yield


def hide_from_git(host: Host) -> None:
    """Give our folder a .gitignore of its own. One that the owner has changed stays."""
    path = host.state / ".gitignore"
    with suppress(OSError):  # where that cannot be written, neither can anything to hide
        if not path.exists():
            write_atomically(path, _IGNORE_ALL)
