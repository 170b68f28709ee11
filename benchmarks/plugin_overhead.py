"""What the plugin adds to a tool call. Exits 1 unless under 5 ms for all but the writes.

python benchmarks/plugin_overhead.py HERMES_PYTHON

Each call goes through Hermes's own middleware chain, around a tool that returns at once. So all
that is timed is the plugin and Hermes's cost of calling it. A write goes to Hermes's real tool,
whose own time is taken off, and the processor time of memtend's processes is given too.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

BODY = "Steps.\n\n" + "Do a thing, and see what it gives.\n" * 200 + "Run `make`.\n"
CALLS = 1000
SKILLS = 200
TARGET_MS = 5
WRITES = 20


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
        return call("terminal", {"command": "make"}, json.dumps({"exit_code": 2, "output": "no"}))

    folder = f"{os.environ['HERMES_HOME']}/skills/skill-0"
    loaded = json.dumps({"success": True, "content": "A step.\n" * 1000, "skill_dir": folder})
    large = json.dumps({"content": "A line of a file.\n" * 5000})
    patch = f"*** Begin Patch\n*** Update File: {work}/a.py\n*** Add File: {work}/b.py\n"
    cases = {
        "terminal": lambda: call("terminal", {"command": "ls"}, '{"exit_code": 0}'),
        "write_file": lambda: call("write_file", {"path": f"{work}/a.py"}, "{}"),
        "patch, two files": lambda: call("patch", {"mode": "patch", "patch": patch}, "{}"),
        "skill_view": load_skill,
        "read_file of 90 kB, in a skill": lambda: call("read_file", {"path": "a"}, large),
        "terminal, in a skill": lambda: call("terminal", {"command": "ls"}, '{"exit_code": 0}'),
        "a failure of something else": lambda: call(
            "terminal", {"command": "ls"}, '{"exit_code": 2}'
        ),
        "a failure, in a skill": fail,
    }
    # The first call is left out: it imports what Hermes has loaded by then in a real turn.
    times = {
        name: [case() for _ in range(21 if case is fail else CALLS + 1)][1:]
        for name, case in cases.items()
    }
    link.finish_errands()
    return times


def measure_writes() -> dict[str, list[float]]:
    """In Hermes's interpreter. Each is recorded or staged, as `main` checks."""
    from hermes_cli.config import set_config_value
    from hermes_cli.middleware import run_tool_execution_middleware
    from hermes_cli.plugins import discover_plugins
    from tools.memory_tool import load_on_disk_store, memory_tool
    from tools.skill_manager_tool import skill_manage

    discover_plugins()
    times: dict[str, list[float]] = {}

    def write(case: str, tool: str, run: Callable[..., str], **args: str) -> None:
        own, cpu, started = [], sum(os.times()[2:4]), time.perf_counter()

        def timed(given: dict[str, str]) -> str:
            began = time.perf_counter()
            result = run(**given)
            own.append(time.perf_counter() - began)
            return result

        run_tool_execution_middleware(tool, args, timed)
        times.setdefault(case, []).append((time.perf_counter() - started - sum(own)) * 1000)
        for thread in threading.enumerate():
            if thread.name == "memtend":  # a process is counted once it has ended
                thread.join()
        times.setdefault(f"{case}, CPU", []).append((sum(os.times()[2:4]) - cpu) * 1000)

    def memory(**args: str) -> str:
        return memory_tool(**args, store=load_on_disk_store())

    for gate in ("off", "on"):
        for subsystem in ("memory", "skills"):
            set_config_value(f"{subsystem}.write_approval", gate)
        for number in range(WRITES):
            fact = {"action": "add", "target": "memory", "content": f"Fact {number} {gate}."}
            write(f"memory write, gate {gate}", "memory", memory, **fact)
            step = {"action": "patch", "old_string": "Steps", "new_string": f"Steps {gate}"}
            name = f"skill-{number + 1}"
            write(f"skill write, gate {gate}", "skill_manage", skill_manage, name=name, **step)
    return times


def main(hermes_python: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        home, work = Path(folder, "home"), Path(folder, "work")
        for number in range(SKILLS):
            skill = home / f"skills/skill-{number}/SKILL.md"
            skill.parent.mkdir(parents=True)
            skill.write_text(f"---\nname: skill-{number}\ndescription: A skill.\n---\n{BODY}")
        environment = {**os.environ, "HERMES_HOME": str(home)}
        install = [sys.executable, "-m", "memtend", "install", "hermes", "--json"]
        subprocess.run(install, env=environment, check=True, stdout=subprocess.DEVNULL)
        calls, writes = (
            json.loads(printed.splitlines()[-1])
            for part in (["--in", work], ["--writes"])
            for printed in [
                subprocess.check_output([hermes_python, __file__, *part], env=environment)
            ]
        )
        recorded = (home / "memtend/ledger.jsonl").read_text().count('.write"')
        staged = len(list(home.glob("pending/*/*.json")))
    for name, times in (calls | writes).items():
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name:<32}median {median:7.2f} ms   95th percentile {high:7.2f} ms")
    print(f"Of {4 * WRITES} writes, {recorded} were recorded and {staged} staged.")
    is_quick = max(map(statistics.median, calls.values())) < TARGET_MS
    return 0 if is_quick and recorded == staged == 2 * WRITES else 1


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--in", work]:
            print(json.dumps(measure(Path(work))))
        case ["--writes"]:
            print(json.dumps(measure_writes()))
        case [hermes_python]:
            sys.exit(main(hermes_python))
        case _:
            sys.exit(__doc__)
