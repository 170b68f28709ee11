"""`pending` with 1,000 records in each queue, as a whole process. Exits 1 unless under 1 s.

python benchmarks/gate_speed.py
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from trim_speed import build_profile
from whole_process import MEMTEND, compare

RECORDS = 1000


def stage(home: Path) -> None:
    """Records as Hermes leaves them, of every action, and nearly all different."""
    dice = random.Random(2)
    entries = (home / "memories" / "MEMORY.md").read_text("utf-8").split("\n§\n")
    skills = {path.parent.name: path.read_text("utf-8") for path in sorted(home.rglob("SKILL.md"))}
    lines = [line[2:150] for text in skills.values() for line in text.split("\n")[5:-1]]
    for number in range(RECORDS):
        new, old = f"{dice.choice(lines)} ({number})", dice.choice(entries)[:40]
        name = dice.choice(list(skills))
        line = dice.choice(skills[name].split("\n")[5:-1])
        memory = [
            *[{"action": "add", "content": new}] * 3,
            {"action": "replace", "old_text": old, "content": new},
            {"action": "remove", "old_text": old},
        ]
        skill = [
            *[{"action": "patch", "name": name, "old_string": line, "new_string": f"- {new}"}] * 3,
            {"action": "edit", "name": name, "content": f"{skills[name]}- {new}\n"},
            {"action": "create", "name": f"new-{number}", "content": skills[name][:1500]},
            {"action": "write_file", "name": name, "file_path": "assets/a", "file_content": new},
        ]
        for subsystem, payloads in (("memory", memory), ("skills", skill)):
            record = {"id": f"{number:08x}", "summary": new[:80], "created_at": 1.78e9 + number}
            path = home / "pending" / subsystem / f"{number:08x}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(record | {"payload": dice.choice(payloads)}))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        build_profile(Path(folder))
        stage(Path(folder))
        commands = {f"{name} pending": [MEMTEND, name, "pending"] for name in ("memory", "skills")}
        results = compare(commands, Path(folder), runs=5)
    return 0 if all(figures.seconds < 1 for figures in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
