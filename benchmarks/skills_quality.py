"""`skills check` on labelled libraries, with no model. Exits 1 on a missed target.

python benchmarks/skills_quality.py [-v] LIBRARY.jsonl ...

A line is {name, category, description, body, group, damage}, and may have files: {path: text}.
Skills of one group do one job. A library that is absent is skipped.
"""

import json
import sys
import tempfile
from itertools import combinations
from pathlib import Path
from typing import Any

from memtend.core import clock
from memtend.hosts.hermes.host import Hermes
from memtend.skills.check import Checked, check_skills

RECALL = 0.9
PLANTED = {
    "dead-link": {"dead_link"},
    "missing-skill": {"missing_skill"},
    # A paragraph may be repeated together with its heading.
    "repeated-paragraph": {"repeated_paragraph", "repeated_section"},
}


def write_library(skills: list[dict[str, Any]], home: Path) -> None:
    (home / "memories").mkdir()
    for skill in skills:
        folder = Path(home, "skills", skill.get("category") or "", skill["name"])
        description = json.dumps(skill["description"], ensure_ascii=False)
        text = f"---\nname: {skill['name']}\ndescription: {description}\n---\n\n{skill['body']}"
        for path, content in {**(skill.get("files") or {}), "SKILL.md": text}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(content, "utf-8", newline="")


def checked(skills: list[dict[str, Any]]) -> Checked:
    with tempfile.TemporaryDirectory() as home:
        write_library(skills, Path(home))
        return check_skills(Hermes(Path(home)), clock.now())


def measure(path: Path, *, is_verbose: bool) -> bool:
    skills = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
    result = checked(skills)
    same = {
        frozenset((a["name"], b["name"]))
        for a, b in combinations(skills, 2)
        if a.get("group") and a["group"] == b.get("group")
    }
    missed = same - {frozenset(overlap.skills) for overlap in result.overlaps}
    found, length = len(same) - len(missed), len(result.overlaps)
    print(f"{path.name}: {len(skills)} skills")
    print(f"  same-job pairs: {found} of {len(same)}, in a shortlist of {length}")
    details = [f"missed: {' and '.join(sorted(pair))}" for pair in missed]
    is_met = found >= RECALL * len(same) and length <= len(skills)
    for damage, kinds in PLANTED.items():
        planted = {skill["name"] for skill in skills if damage in (skill.get("damage") or ())}
        findings = [finding for finding in result.findings if finding.kind in kinds]
        unseen = planted - {finding.skill for finding in findings}
        false = [finding for finding in findings if finding.skill not in planted]
        seen = len(planted) - len(unseen)
        print(f"  {damage}: {seen} of {len(planted)} found; false alarms: {len(false)}")
        details += [f"missed: {damage} in {name}" for name in unseen]
        details += [f"false: {finding.skill}: {finding.message}" for finding in false]
        is_met = is_met and not unseen
    for detail in sorted(details) if is_verbose else ():
        print(f"    {detail}")
    return is_met


def main(words: list[str]) -> int:
    results = []
    for path in (Path(word) for word in words if word != "-v"):
        if path.exists():
            results.append(measure(path, is_verbose="-v" in words))
        else:
            print(f"{path} is absent, and skipped")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
