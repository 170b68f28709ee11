"""Run a model's script in Monty, a Python with no file, network or process of its own."""

import time
from collections import defaultdict
from collections.abc import Callable

from pydantic_monty import Monty, MontyComplete, MontyCrashedError, MontyError, MontyRuntimeError

from memtend.core import limits
from memtend.core.records import Record
from memtend.curate.script_files import MOUNT, ScriptFiles

_TIMED_OUT = 124
_OUTPUT_CHARS = 12_000
_HOST_CALLS = 10_000_000
_GRACE_SECONDS = 2


class Finished(Record, frozen=True):
    exit_code: int
    stdout: str
    stderr: str
    duration_ms: int
    timed_out: bool


def run_script(
    script: str, files: ScriptFiles, seconds: float, redact: Callable[[str], str]
) -> Finished:
    """What it prints is passed through `redact` before it is cut."""
    started, printed = time.monotonic(), defaultdict[str, str](str)

    def collect(stream: str, text: str) -> None:
        printed[stream] += text[: 2 * _OUTPUT_CHARS - len(printed[stream])]

    def shown(stream: str) -> str:
        text = redact(printed[stream])
        is_whole = len(printed[stream]) < _OUTPUT_CHARS
        return text if is_whole else f"{text[:_OUTPUT_CHARS]}\n[output cut]"

    status, complaint = 0, ""
    try:
        with (
            Monty(request_timeout=seconds + _GRACE_SECONDS) as pool,
            pool.checkout(
                limits={
                    "max_feed_duration_secs": seconds,
                    "max_memory": limits.SCRIPT_MEMORY_BYTES,
                    "max_suspensions": _HOST_CALLS,
                },
                os_policy={"sleep": "zero"},
            ) as session,
        ):
            step = session.feed_start(
                script, external_lookup=files.helpers(), print_callback=collect, os=files, cwd=MOUNT
            )
            # Monty's own clock stops while we answer a call, so ours is read between calls.
            while not isinstance(step, MontyComplete) and time.monotonic() - started < seconds:
                step = step.resume_auto()
            status = 0 if isinstance(step, MontyComplete) else _TIMED_OUT
    except MontyError as error:
        is_late = time.monotonic() - started >= seconds
        status = _TIMED_OUT if is_late else 1
        if not isinstance(error, MontyCrashedError):
            complaint = error.display() if isinstance(error, MontyRuntimeError) else str(error)
    if status == _TIMED_OUT:
        complaint = f"The script was stopped after {seconds:g} seconds."
    elapsed = round((time.monotonic() - started) * 1000)
    stderr = shown("stderr") + redact(complaint)[-_OUTPUT_CHARS // 4 :]
    return Finished(status, shown("stdout"), stderr, elapsed, status == _TIMED_OUT)
