"""audit and trim on a full profile with 100 skills, beside `hermes curator status`.

    python benchmarks/trim_speed.py PATH/TO/hermes

Exits 1 unless each is faster than Hermes and under 100 MB.
"""

import random
import re
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

from whole_process import MEMTEND, compare

from memtend.cli.commands.demo import SAMPLE

SKILLS = 100
SKILL_CHARS = (1_000, 3_000, 6_000, 12_000, 18_000)
LARGEST_SKILL_CHARS = 56_000


def build_profile(home: Path) -> None:
    """Skills of real technical prose, salted with the memory's own words so that they compete."""
    dice = random.Random(1)
    prose = re.split(r"(?<=\.) ", " ".join(" ".join(topics.values()).split()))
    sample = (SAMPLE / "memories" / "MEMORY.md").read_text("utf-8").split("\n§\n")
    words = " ".join(sample).split()
    (home / "memories").mkdir()
    keys = "".join(f"  key_{number}: {number}  # note\n" for number in range(10))
    sections = (f"section_{number}:\n{keys}" for number in range(40))
    (home / "config.yaml").write_text("".join(sections))
    for store, entries, ceiling in (("MEMORY", sample, 2200), ("USER", [], 1375)):
        for sentence in dice.sample(prose, len(prose)):
            if 60 < len(sentence) < 250 and len("\n§\n".join([*entries, sentence])) <= ceiling:
                entries = [*entries, sentence]
        (home / "memories" / f"{store}.md").write_text("\n§\n".join(entries), "utf-8")
    for number in range(SKILLS):
        text = f"---\nname: skill-{number}\ndescription: Does job {number}.\n---\n\n"
        size = dice.choice(SKILL_CHARS) if number else LARGEST_SKILL_CHARS
        while len(text) < size:
            text += f"- {dice.choice(prose)[:300]} {dice.choice(words)}\n"
        folder = home / "skills" / f"group-{number % 8}" / f"skill-{number}"
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(text, "utf-8")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        build_profile(Path(folder))
        commands = {
            "hermes curator status": [sys.argv[1], "curator", "status"],
            "memtend audit": [MEMTEND, "audit"],
            "memtend trim --force": [MEMTEND, "trim", "--force"],
        }
        hermes, *ours = compare(commands, Path(folder)).values()
    return 0 if all(f.seconds < hermes.seconds and f.megabytes < 100 for f in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
