"""What the plugin adds to a tool call that writes no memory or skill. Exits 1 unless under 5 ms.

python benchmarks/plugin_overhead.py HERMES_PYTHON

Each call goes through Hermes's own middleware chain, around a tool that returns at once. So all
that is timed is the plugin and Hermes's cost of calling it.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CALLS = 1000
SKILLS = 200
TARGET_MS = 5
WRITE = "memory (a write: no target)"


def measure(work: Path) -> dict[str, list[float]]:
    """In Hermes's interpreter."""
    from hermes_cli.middleware import run_tool_execution_middleware
    from hermes_cli.plugins import discover_plugins

    discover_plugins()
    link = sys.modules["hermes_plugins.memtend.link"]

    def call(tool: str, args: dict[str, str], result: str) -> float:
        started = time.perf_counter()
        run_tool_execution_middleware(tool, args, lambda _: result, session_id="s", turn_id="t")
        return (time.perf_counter() - started) * 1000

    def load_skill() -> float:
        return call("skill_view", {"name": "skill-0"}, loaded)

    def fail() -> float:
        link.finish_errands()  # the note of the last failure, which is written in the background
        load_skill()
        return call("terminal", {"command": "make"}, json.dumps({"exit_code": 2, "output": "no"}))

    loaded = json.dumps({"success": True, "content": "A step.\n" * 1000})
    large = json.dumps({"content": "A line of a file.\n" * 5000})
    patch = f"*** Begin Patch\n*** Update File: {work}/a.py\n*** Add File: {work}/b.py\n"
    cases = {
        "terminal": lambda: call("terminal", {"command": "ls"}, '{"exit_code": 0}'),
        "write_file": lambda: call("write_file", {"path": f"{work}/a.py"}, "{}"),
        "patch, two files": lambda: call("patch", {"mode": "patch", "patch": patch}, "{}"),
        "skill_view": load_skill,
        "read_file of 90 kB, in a skill": lambda: call("read_file", {"path": "a"}, large),
        "a failure, in a skill": fail,
        WRITE: lambda: call("memory", {"action": "add", "content": "A fact."}, '{"success": true}'),
    }
    slow = (fail, cases[WRITE])
    # The first call is left out: it imports what Hermes has loaded by then in a real turn.
    return {
        name: [case() for _ in range(21 if case in slow else CALLS + 1)][1:]
        for name, case in cases.items()
    }


def main(hermes_python: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        home, work = Path(folder, "home"), Path(folder, "work")
        for number in range(SKILLS):
            skill = home / f"skills/skill-{number}/SKILL.md"
            skill.parent.mkdir(parents=True)
            skill.write_text(f"---\nname: skill-{number}\ndescription: A skill.\n---\nSteps.\n")
        environment = {**os.environ, "HERMES_HOME": str(home)}
        install = [sys.executable, "-m", "memtend", "install", "hermes", "--json"]
        subprocess.run(install, env=environment, check=True, stdout=subprocess.DEVNULL)
        timed = subprocess.check_output([hermes_python, __file__, "--in", work], env=environment)
    slowest = 0.0
    for name, times in json.loads(timed.splitlines()[-1]).items():
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name:<32}median {median:7.2f} ms   95th percentile {high:7.2f} ms")
        slowest = max(slowest, 0 if name == WRITE else median)
    return 0 if slowest < TARGET_MS else 1


if __name__ == "__main__":
    if len(sys.argv) == 3 and sys.argv[1] == "--in":
        print(json.dumps(measure(Path(sys.argv[2]))))
    else:
        sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
