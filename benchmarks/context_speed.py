"""What looking for notes adds to a turn. Exits 1 unless under 0.3 s, and 5 ms with no notes.

python benchmarks/context_speed.py HERMES_PYTHON [NOTES]

The installed plugin's look-up is timed in Hermes's interpreter, both when it has to start
memtend's process and when that still runs. The notes are made of invented words, of which a few
are in most notes.
"""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from context_quality import park_all
from whole_process import MEMTEND

NOTES = 10_000
TURNS = 11
TARGET_SECONDS = 0.3
IDLE_SECONDS = 0.005
_SYLLABLES = [consonant + vowel for consonant in "bdgklmnprtvz" for vowel in "aiou"]
_WORDS = ["".join(three) for three in itertools.product(_SYLLABLES, repeat=3)][::7]
_FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_IN_HERMES = """
import json, sys, time, types
from hermes_cli.plugins import discover_plugins
discover_plugins()
notes = sys.modules["hermes_plugins.memtend.notes"]
for number, (message, is_cold) in enumerate(map(json.loads, sys.stdin)):
    for searcher in notes._searchers.values() if is_cold else ():
        searcher.close()
        time.sleep(0.2)
    agent = types.SimpleNamespace(_memory_store=True, _memory_enabled=True, session_id=str(number))
    started = time.perf_counter()
    found = notes.for_turn(message, {"session_id": agent.session_id})
    print(json.dumps([time.perf_counter() - started, bool(found)]), flush=True)
"""


def invented(chance: random.Random) -> str:
    return " ".join(chance.choices(_WORDS, cum_weights=_FREQUENCIES, k=14)).capitalize() + "."


def main(python: str, count: int) -> int:
    chance = random.Random(1)
    texts = [invented(chance) for _ in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "profile")
        (home / "memories").mkdir(parents=True)
        env = {"HOME": folder, "HERMES_HOME": str(home), "PATH": os.defpath}
        env["MEMTEND_HERMES_PYTHON"] = "none"
        subprocess.run([MEMTEND, "install", "hermes"], env=env, capture_output=True, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([python, "-c", _IN_HERMES], env=env, **pipes) as hermes:

            def turn(text: str, *, is_parked: bool = True, is_cold: bool = True) -> float:
                message = " ".join(["What about", *text.split()[:8]])
                print(json.dumps([message, is_cold]), file=hermes.stdin, flush=True)
                seconds, has_found = json.loads(hermes.stdout.readline())
                assert has_found == is_parked, text
                return seconds

            def turn_after_parking() -> float:
                park_all(home, [text := invented(chance)])
                return turn(text)

            idle = [turn(text, is_parked=False) for text in texts[:TURNS]]
            for start in range(0, count, 1000):
                park_all(home, texts[start : start + 1000])
            rows = {
                "no notes": (idle, IDLE_SECONDS),
                f"{count:,} notes": ([turn(text) for text in texts[:TURNS]], TARGET_SECONDS),
                "in a later turn": (
                    [turn(t, is_cold=False) for t in texts[:TURNS]],
                    TARGET_SECONDS,
                ),
                "just after a park": ([turn_after_parking() for _ in range(TURNS)], TARGET_SECONDS),
            }
    missed = [name for name, (times, most) in rows.items() if statistics.median(times) > most]
    for name, (times, _) in rows.items():
        figures = f"median {statistics.median(times):.4f} s, slowest {max(times):.4f} s"
        print(f"{name:<20}{figures}", "missed" if name in missed else "")
    return 1 if missed else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else NOTES))
