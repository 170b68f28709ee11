"""Leave word that the plugin runs, in which Hermes, and what it cannot do there."""

import hashlib
import json
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from . import link, private

_FORMAT = 1
_SECONDS_APART = 60
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_BUILD = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()
"""Of the code that was loaded, which an install may replace on disk."""
_log = logging.getLogger(__name__)
_unregistered: dict[str, str] = {}
_last_beats: dict[Path, float] = {}


@contextmanager
def attempt(name: str, cost: str) -> Iterator[None]:
    """Register one feature. If Hermes will not have it, note that and go on."""
    try:
        yield
    except Exception as error:
        _log.info("memtend goes without %s: %r", name, error)
        _unregistered[name] = cost


def loaded() -> None:
    """Importing the private modules would slow each `hermes` command, so earlier findings stand."""
    lacks = {}
    with suppress(Exception):
        earlier = json.loads(_path().read_bytes())
        if (earlier["hermes"], earlier["build"]) == (_version(), _BUILD):
            names = {function.name for function in private.FUNCTIONS}
            lacks = {name: cost for name, cost in earlier["lacks"].items() if name in names}
    _save(lacks)


def beat() -> None:
    """Note that the agent is at work."""
    home, now = link.home(), time.time()
    if not 0 <= now - _last_beats.get(home, 0) < _SECONDS_APART:
        _last_beats[home] = now
        _save({f.name: f.cost for f in private.FUNCTIONS if f.find() is None})


def _save(lacks: dict[str, str]) -> None:
    fields = {
        "format": _FORMAT,
        "at": datetime.now(UTC).isoformat(),
        "hermes": _version(),
        "build": _BUILD,
        "lacks": _unregistered | lacks,
    }
    draft = _path().with_name(f".heartbeat.{os.getpid()}.{threading.get_ident()}")
    try:
        draft.write_text(json.dumps(fields, indent=2) + "\n", encoding="ascii")
        draft.replace(_path())
    except OSError as error:
        _log.info("memtend could not save its heartbeat: %s", error)
        with suppress(OSError):
            draft.unlink()


@cache
def _version() -> str | None:
    with suppress(Exception):
        from hermes_cli import __version__

        if __version__ != "0.0.0":  # which a git checkout says
            return str(__version__)
    with suppress(Exception):
        from hermes_cli.version_info import get_version_info

        return str(get_version_info().base_version)
    return None


def _path() -> Path:
    return link.home() / "memtend" / "heartbeat.json"
