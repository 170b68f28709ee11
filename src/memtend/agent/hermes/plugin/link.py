"""Ask memtend, which lives in an interpreter of its own."""

import json
import logging
import os
import re
import subprocess
import sys
import threading
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

import hermes_constants

try:
    import hermes_yaml as yaml
except ImportError:  # Hermes 0.19
    import yaml

_FORMAT = 1
_SECONDS = 45  # longer than memtend waits for a lock, so that it can say what is wrong
_LONGER_SECONDS = {"tool": 150, "trim": 2400}  # and than it lets a skill or a model run
_THIS_HERMES = {
    "MEMTEND_HERMES_PYTHON": sys.executable,
    "MEMTEND_HERMES_SOURCE": os.path.dirname(hermes_constants.__file__),
}
_OFF = {"none", "false", "off", "no", "n", "0", "", "disabled", "disable"}
_log = logging.getLogger(__name__)
_errands: list[threading.Thread] = []


class FaultError(Exception):
    """memtend gave no usable answer."""


def home() -> Path:
    """Asked each time, as one gateway can serve several profiles."""
    return Path(hermes_constants.get_hermes_home())


def is_installed() -> bool:
    return (home() / "plugins" / "memtend").is_dir()


def ask(question: str, **fields: Any) -> dict[str, Any]:
    return _ask(home(), question, fields)


async def text_or_fault(reply: Awaitable[str]) -> str:
    """A reply, or why there is none, made safe for a chat."""
    try:
        text = await reply
    except FaultError as error:
        text = f"memtend did not answer. {error}"
    # The gateway would attach the file that a memory entry names after this word.
    return re.sub("(?i)(media):", "\\1\u2060:", text)


def tell(news: str, **fields: Any) -> None:
    """Without waiting. The thread is no daemon, so the news arrives even if Hermes exits."""

    def deliver(profile: Path) -> None:
        try:
            _ask(profile, news, fields)
        except FaultError:
            return  # logged there

    errand = threading.Thread(target=deliver, args=(home(),), name="memtend", daemon=False)
    errand.start()
    _errands[:] = [*(earlier for earlier in _errands if earlier.is_alive()), errand]


def finish_errands() -> None:
    for errand in list(_errands):
        errand.join(_SECONDS)


def is_gate_plainly_off(subsystem: str) -> bool:
    """For when memtend cannot be asked. In doubt, the gate is on."""
    return setting(subsystem, "write_approval", None) in _OFF


def setting(section: str, key: str, default: object) -> str | None:
    """In lower case. None if the file cannot be understood."""
    try:
        values = yaml.safe_load((home() / "config.yaml").read_bytes()) or {}
        return str((values.get(section) or {}).get(key, default)).strip().lower()
    except FileNotFoundError:
        return str(default).lower()
    except Exception:
        return None


def _ask(profile: Path, question: str, fields: dict[str, Any]) -> dict[str, Any]:
    try:
        launch = json.loads((profile / "plugins/memtend/launch.json").read_bytes())
        done = subprocess.run(
            [*launch["command"], "--home", str(profile), "--json", "bridge"],
            input=json.dumps({"format": _FORMAT, "ask": question, **fields}).encode(),
            capture_output=True,
            env={**_THIS_HERMES, **os.environ},
            timeout=_LONGER_SECONDS.get(question, _SECONDS),
            check=False,
        )
        envelope = json.loads(done.stdout)
        if not done.returncode:
            return dict(envelope["data"])
        problem = " ".join([envelope["error"], *envelope["suggestions"]])
    except Exception as error:
        problem = f"It could not be run ({type(error).__name__}). Run: memtend doctor"
    _log.warning("memtend did not answer %r: %s", question, problem)
    raise FaultError(problem)
