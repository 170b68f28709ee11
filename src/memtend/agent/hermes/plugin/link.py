"""Ask memtend, which lives in an interpreter of its own."""

import json
import logging
import subprocess
import threading
from pathlib import Path
from typing import Any

import yaml
from hermes_constants import get_hermes_home

_FORMAT = 1
_SECONDS = 45  # longer than memtend waits for a lock, so that it can say what is wrong
_TOOL_SECONDS = 150  # and than it lets a skill run
_OFF = {"none", "false", "off", "no", "n", "0", "", "disabled", "disable"}
_log = logging.getLogger(__name__)
_errands: list[threading.Thread] = []


class FaultError(Exception):
    """memtend gave no usable answer."""


def home() -> Path:
    """Asked each time, as one gateway can serve several profiles."""
    return Path(get_hermes_home())


def is_installed() -> bool:
    return (home() / "plugins" / "memtend").is_dir()


def ask(question: str, **fields: Any) -> dict[str, Any]:
    return _ask(home(), question, fields)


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
            timeout=_TOOL_SECONDS if question == "tool" else _SECONDS,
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
