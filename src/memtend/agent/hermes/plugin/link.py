"""Ask memtend, which lives in an interpreter of its own."""

import json
import logging
import os
import re
import subprocess
import sys
import threading
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import hermes_constants

from . import private

_FORMAT = 1
_SECONDS = 45  # longer than memtend waits for a lock, so that it can say what is wrong
_LONGER_SECONDS = {"tool": 150, "work": 2400}  # and than it lets a skill or a model run
_THIS_HERMES = {
    "MEMTEND_HERMES_PYTHON": sys.executable,
    "MEMTEND_HERMES_SOURCE": os.path.dirname(hermes_constants.__file__),
}
_OFF = {"none", "false", "off", "no", "n", "0", "", "disabled", "disable"}
_log = logging.getLogger(__name__)
_errands: list[threading.Thread] = []


class FaultError(Exception):
    """memtend gave no usable answer."""


class Conversation:
    """Several questions to one process, as starting it is most of what a question costs."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, question: str, **fields: Any) -> dict[str, Any]:
        with _as_fault(question):
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = subprocess.Popen(
                    [*_command(home()), "--dense", "bridge", "--lines"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env={**_THIS_HERMES, **os.environ},
                )
            return _data(_exchange(self._process, _request(question, fields)))

    def close(self) -> None:
        """Let the process go, without making the agent wait for it to end."""
        if process := self._process:
            self._process = None
            with suppress(RuntimeError):  # Hermes is exiting, which ends it too
                threading.Thread(target=process.communicate, name="memtend", daemon=True).start()


def home() -> Path:
    """Asked each time, as one gateway can serve several profiles."""
    return Path(hermes_constants.get_hermes_home())


def is_installed() -> bool:
    return (home() / "plugins" / "memtend").is_dir()


def ask(question: str, **fields: Any) -> dict[str, Any]:
    return _ask(home(), question, fields)


async def text_or_fault(reply: Awaitable[str]) -> str:
    """Give a reply, or why there is none, made safe for a chat."""
    try:
        text = await reply
    except FaultError as error:
        text = f"memtend did not answer. {error}"
    # The gateway would attach the file that a memory entry names after this word.
    return re.sub("(?i)(media):", "\\1\u2060:", text)


def tell(news: str, **fields: Any) -> None:
    """Send news without waiting. The thread is no daemon, so it arrives even if Hermes exits."""

    def deliver(host: Path, earlier: list[threading.Thread]) -> None:
        for errand in earlier:  # a retry that worked must not overtake its failure
            errand.join(_SECONDS)
        try:
            _ask(host, news, fields)
        except FaultError:
            return  # logged there

    errand = threading.Thread(
        target=deliver, args=(home(), _errands[-1:]), name="memtend", daemon=False
    )
    errand.start()
    _errands[:] = [*(earlier for earlier in _errands if earlier.is_alive()), errand]


def has_errands() -> bool:
    return any(errand.is_alive() for errand in _errands)


def finish_errands() -> None:
    for errand in list(_errands):
        errand.join(_SECONDS)


def is_gate_plainly_off(subsystem: str) -> bool:
    """Read the switch when memtend cannot be asked. In doubt, the gate is on."""
    return setting(subsystem, "write_approval", None) in _OFF


def is_on(section: str, key: str) -> bool:
    """Read a switch that is on by default. In doubt, it is off."""
    value = setting(section, key, True)
    return value == "none" or (value is not None and value not in _OFF)


def setting(section: str, key: str, default: object) -> str | None:
    """Read a setting, in lower case. None if the file cannot be understood."""
    try:
        values = private.load_yaml((home() / "config.yaml").read_bytes()) or {}
        return str((values.get(section) or {}).get(key, default)).strip().lower()
    except FileNotFoundError:
        return str(default).lower()
    except Exception:
        return None


def _ask(host: Path, question: str, fields: dict[str, Any]) -> dict[str, Any]:
    with _as_fault(question):
        done = subprocess.run(
            [*_command(host), "--json", "bridge"],
            input=_request(question, fields),
            capture_output=True,
            env={**_THIS_HERMES, **os.environ},
            timeout=_LONGER_SECONDS.get(question, _SECONDS),
            check=False,
        )
        return _data(done.stdout)


def _exchange(process: subprocess.Popen[bytes], request: bytes) -> bytes:
    """Send a request and read its answer. Windows cannot time out a pipe, so a timer does."""
    requests, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
    timer = threading.Timer(_SECONDS, process.kill)
    timer.start()
    try:
        requests.write(request)
        requests.flush()
        return answers.readline()
    finally:
        timer.cancel()


def _command(host: Path) -> list[str]:
    launch = json.loads((host / "plugins/memtend/launch.json").read_bytes())
    return [*launch["command"], "--home", str(host)]


def _request(question: str, fields: dict[str, Any]) -> bytes:
    return json.dumps({"format": _FORMAT, "ask": question, **fields}).encode() + b"\n"


def _data(answer: bytes) -> dict[str, Any]:
    envelope = json.loads(answer)
    if "error" in envelope:
        raise FaultError(" ".join([envelope["error"], *envelope["suggestions"]]))
    return dict(envelope["data"])


@contextmanager
def _as_fault(question: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        not_run = f"It could not be run ({type(error).__name__}). Run: memtend doctor"
        problem = str(error) if isinstance(error, FaultError) else not_run
        _log.warning("memtend did not answer %r: %s", question, problem)
        raise FaultError(problem) from error
