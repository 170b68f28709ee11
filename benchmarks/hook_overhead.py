"""Time what the hook adds to a call of Claude Code's, as a whole process.

    python benchmarks/hook_overhead.py [--runs 40]

It fails if the median for a call that the gate has no say in is over 50 ms.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_MS = 50
PROJECTS = 200
SKILLS = 100


def make_home(folder: Path) -> tuple[Path, Path]:
    """Make a well-used home, and give its project and that one's memory folder."""
    home, project = folder / ".claude", folder / "work" / "shop"
    memory = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"
    others = [home / "projects" / f"p{n}" / "memory" for n in range(PROJECTS)]
    for made in (project, memory, *others, *(home / "skills" / f"s{n}" for n in range(SKILLS))):
        made.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("".join(f"- Shelf {n} holds jar {n}.\n" for n in range(150)))
    return project, memory


def time_ms(command: list[str], call: dict, env: dict[str, str]) -> tuple[float, bool]:
    """Give the time of one call, and whether there was a reply."""
    data, start = json.dumps(call).encode(), time.perf_counter()
    ran = subprocess.run(command, input=data, env=env, capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000, bool(ran.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        project, memory = make_home(folder)
        env = {"HOME": str(folder), "PATH": os.defpath, "MEMTEND_STATE": str(folder / "state")}
        memtend = str(Path(sys.executable).with_name("memtend"))
        install = [memtend, "install", "claude", "--yes"]
        subprocess.run(install, env=env, cwd=project, capture_output=True, check=True)
        hooks = json.loads((folder / ".claude/settings.json").read_text())["hooks"]
        gate, notes = (["sh", "-c", one[0]["hooks"][0]["command"]] for one in hooks.values())

        def tool(name: str, **given: str) -> dict:
            fields = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": given}
            return fields | {"cwd": str(project)}

        edit = tool("Write", file_path=str(project / "app.py"), content="print(1)\n" * 2000)
        command = tool("Bash", command="pytest -q 2>&1 | tail -5 > out.txt")
        topic = tool("Write", file_path=str(memory / "kiln.md"), content="It fires at 1240.\n")
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "How hot?", "cwd": str(project)}
        cases = [
            ("Python doing nothing", [sys.executable, "-c", ""], edit, False),
            ("Another file, installed command", gate, edit, True),
            ("Another file, memtend hook claude", [memtend, "hook", "claude"], edit, True),
            ("A shell command, installed command", gate, command, True),
            ("A write to memory", gate, topic, False),
            ("A prompt", notes, prompt, False),
        ]
        times: dict[str, list[float]] = {title: [] for title, *_ in cases}
        for _ in range(runs):  # in turn, so that a slow spell of the machine hits all alike
            for title, words, call, _ in cases:
                took, has_replied = time_ms(words, call, env)
                assert has_replied == (call is topic), title
                times[title].append(took)
        has_missed = False
        for title, *_, has_target in cases:
            took = statistics.median(times[title])
            has_missed |= has_target and took > TARGET_MS
            print(f"{title:<38}{took:6.0f} ms" + (f"  (target {TARGET_MS})" if has_target else ""))
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
