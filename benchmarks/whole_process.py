"""Time commands as whole processes, in turn, so that a noisy machine slows each alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

MEMTEND = str(Path(sys.executable).with_name("memtend"))


class Figures(NamedTuple):
    seconds: float
    megabytes: float


def compare(
    commands: Mapping[str, Sequence[str]], home: Path, runs: int = 11
) -> dict[str, Figures]:
    """The median wall time after one warm-up, and the highest peak memory. Prints them too."""
    samples: dict[str, list[Figures]] = {name: [] for name in commands}
    for _ in range(runs + 1):
        for name, command in commands.items():
            samples[name].append(measure(command, home))
    results = {
        name: Figures(
            statistics.median(f.seconds for f in found[1:]), max(f.megabytes for f in found)
        )
        for name, found in samples.items()
    }
    for name, figures in results.items():
        print(f"{name:<24}{figures.seconds:6.3f} s {figures.megabytes:5.0f} MB")
    return results


def measure(command: Sequence[str], home: Path) -> Figures:
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command, env={**os.environ, "HERMES_HOME": str(home)}, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    per_megabyte = 1024**2 if sys.platform == "darwin" else 1024
    return Figures(time.perf_counter() - started, usage.ru_maxrss / per_megabyte)
