"""`skills list`, `search` and `check` on 2,000 skills, beside `hermes skills list`.

Exits 1 unless a list and a search have three times its speed, and a warm check beats it.

python benchmarks/skills_speed.py .venv-hermes/bin/hermes
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from drift_cases import SKILL
from whole_process import MEMTEND, compare

SKILLS = 2000


def build(home: Path) -> None:
    """Bodies of 0.5 to 20 KB in twenty categories. One skill in ten is a template."""
    dice = random.Random(4)
    words = ["".join(dice.choices("abcdefghilmnoprstu", k=dice.randint(3, 9))) for _ in range(8000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    pool = ["deploy", "staging", *dice.choices(words, weights, k=200_000)]
    usage = {}
    for number in range(SKILLS):
        name = f"{dice.choice(words)}-{number}"
        lines = (" ".join(dice.choices(pool, k=12)) for _ in range(dice.choice((6, 20, 60, 250))))
        body = "".join(f"{at}. {line}.\n" for at, line in enumerate(lines, 1))
        text = f"---\nname: {name}\ndescription: {' '.join(dice.choices(pool, k=9))}\n---\n"
        if number % 10 == 0:
            text = SKILL.replace("name: weather", f"name: {name}").replace(
                "BASE", "https://a.example"
            )
        folder = home / "skills" / f"group-{number % 20}" / name
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(text + body, "utf-8")
        usage[name] = {"created_by": "agent", "use_count": number, "state": "active"}
    (home / "skills" / ".usage.json").write_text(json.dumps(usage, indent=2))


def main(hermes: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        subprocess.run([MEMTEND, "--home", folder, "init"], check=True, stdout=subprocess.DEVNULL)
        ours = {
            "skills list": [MEMTEND, "skills", "list"],
            "skills list --json": [MEMTEND, "skills", "list", "--json"],
            "skills search": [MEMTEND, "skills", "search", "deploy to staging"],
        }
        check = {"skills check": [MEMTEND, "skills", "check"]}
        theirs = "hermes skills list"
        results = compare({theirs: [hermes, "skills", "list"]} | ours | check, Path(folder), runs=7)
    bound = results[theirs].seconds
    is_met = all(3 * results[name].seconds <= bound for name in ours)
    return 0 if is_met and results["skills check"].seconds < bound else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
