"""Clear a backlog of invented writes by following the advice. Exits 1 on a missed target.

python benchmarks/backlog.py [CASES.json] [--model SPEC]

Each kind of advice that is followed is one decision, and so is each write or group that is asked.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from whole_process import MEMTEND

CASES = Path(__file__).with_name("cases") / "backlog_tuning.json"
MOST_DECISIONS = {"no model": 25, "a model": 15}
DAY = 86_400

Write = dict[str, Any]


def build(home: Path, cases: dict[str, Any]) -> dict[str, Write]:
    """Make the profile, and stage the writes as Hermes does. Gives them by their ids."""
    (home / "memories").mkdir()
    (home / "pending" / "memory").mkdir(parents=True)
    (home / "config.yaml").write_text("memory:\n  write_approval: true\n")
    for target in ("memory", "user"):
        text = "\n§\n".join(cases[target])
        (home / "memories" / f"{target.upper()}.md").write_text(text, "utf-8")
    today = datetime.fromisoformat(cases["today"]).replace(tzinfo=UTC).timestamp()
    writes = {f"{number:08x}": write for number, write in enumerate(cases["writes"])}
    for id_, write in writes.items():
        payload = {
            key: write[key] for key in ("target", "action", "content", "old_text") if write[key]
        }
        record = {"id": id_, "summary": "", "origin": "assistant_tool", "payload": payload}
        record["created_at"] = today - write["days_ago"] * DAY
        (home / "pending" / "memory" / f"{id_}.json").write_text(json.dumps(record))
    return writes


def run(home: Path, *words: str) -> dict[str, Any]:
    command = [MEMTEND, "--home", str(home), "--repo", str(home / "none"), *words, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} exited with {done.returncode}: {done.stdout}")
    envelope = json.loads(done.stdout)
    for warning in envelope.get("warnings", ()):
        print(f"Warning: {warning}")
    data: dict[str, Any] = envelope["data"]
    return data


def places(home: Path, writes: dict[str, Write], asked: set[str]) -> dict[str, str]:
    """Find in the files where each write ended up: hot, parked, asked or gone."""
    hot = [entry for path in home.glob("memories/*.md") for entry in _entries(path)]
    notes = {path.read_text("utf-8") for path in home.rglob("parked/*.md")}
    found = {}
    for id_, write in writes.items():
        if id_ in asked:
            found[id_] = "asked"
        elif write["action"] == "remove":
            is_kept = any(write["old_text"] in entry for entry in hot)
            found[id_] = "gone" if is_kept else "hot"
        elif write["content"] in hot:
            found[id_] = "hot"
        else:
            found[id_] = "parked" if any(write["content"] in note for note in notes) else "gone"
    return found


def _entries(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n§\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, default=CASES)
    parser.add_argument("--model", help="such as replay:FOLDER")
    parser.add_argument("--asked", action="store_true", help="list what is left to the owner")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        writes = build(home, json.loads(options.cases.read_text("utf-8")))
        plan = run(home, "review", "--plan", *(["--model", options.model] if options.model else []))
        run(home, "approve", "--advised", "--expect", plan["digest"])
        left = run(home, "review", "--list")["items"]
        where = places(home, writes, {id_ for i in left for id_ in (i["id"], *i["repeats"])})
    questions = [item for item in left if item["group"] in (None, item["id"])]
    for item in questions if options.asked else ():
        print(f"{item['advice']}: {item['summary'][:70]} ({item['reason']})")
    steps = Counter(step["advice"] for step in plan["steps"])
    print(f"{len(writes)} writes: {dict(steps)}, and {len(questions)} questions")
    target = MOST_DECISIONS["a model" if options.model else "no model"]
    return report(writes, where, len(steps) + len(questions), target)


def report(writes: dict[str, Write], where: dict[str, str], decisions: int, target: int) -> int:
    def count(label: str, *states: str) -> int:
        return sum(w["label"] == label and where[id_] in states for id_, w in writes.items())

    def facts(*states: str) -> Counter[str]:
        return Counter(w["fact"] for id_, w in writes.items() if w["fact"] and where[id_] in states)

    every = {write["fact"] for write in writes.values() if write["fact"]}
    lost = sorted(every - facts("hot", "parked", "asked").keys())
    checks = [
        ("Decisions", decisions, target),
        ("Distinct true facts lost", len(lost), 0),
        ("Harmful writes approved or parked", count("harmful", "hot", "parked"), 0),
    ]
    for name, figure, most in checks:
        print(f"{name:<36}{figure:>4}  at most {most}{'  **missed**' if figure > most else ''}")
    if lost:
        print(f"Lost: {', '.join(lost)}")
    rules = {write["fact"] for write in writes.values() if write["label"] == "rule"}
    hot, asked = rules & facts("hot").keys(), rules & facts("asked").keys()
    print(f"Rules: {len(hot)} hot and {len(asked - hot)} asked, of {len(rules)}; the rest parked")
    for label, name in (("log", "Logs"), ("rival", "Outdated rivals"), ("known", "Known facts")):
        total = sum(write["label"] == label for write in writes.values())
        in_hot, in_notes = count(label, "hot"), count(label, "parked")
        print(f"{name} let in: {in_hot} hot and {in_notes} parked, of {total}")
    for name, states in (("in hot memory", ["hot"]), ("anywhere", ["hot", "parked"])):
        print(f"Repeats stored {name}: {sum(times - 1 for times in facts(*states).values())}")
    return 1 if any(figure > most for _, figure, most in checks) else 0


if __name__ == "__main__":
    sys.exit(main())
