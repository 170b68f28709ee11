"""How well the rules judge labelled profiles, with no model.

    python benchmarks/trim_quality.py CASES.jsonl [--details]

A line is {id, today, skills, memory, user}; an entry is {text, expect, pair}. Exits 1 if a target
is missed.
"""

import argparse
import json
import random
import re
import string
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

KINDS = ("outdated", "duplicate", "procedure", "dated", "test", "secret")
ALNUM = string.ascii_letters + string.digits
SHAPES = {
    "github": [("ghp_", ALNUM, 36)],
    "openai": [("sk-proj-", ALNUM + "-_", 48)],
    "anthropic": [("sk-ant-api03-", ALNUM + "-_", 80)],
    "aws": [("AKIA", string.ascii_uppercase + "234567", 16)],
    "google": [("AIza", ALNUM + "-_", 35)],
    "stripe": [("sk_live_", ALNUM, 24)],
    "huggingface": [("hf_", string.ascii_letters, 34)],
    "slack": [("xoxb-", string.digits, 12), ("-", string.digits, 12), ("-", ALNUM, 24)],
    "telegram": [("7", string.digits, 9), (":AA", ALNUM + "-_", 33)],
    "jwt": [("eyJ", ALNUM, 20), (".eyJ", ALNUM, 40), (".", ALNUM, 43)],
}

Place = tuple[str, int]


def build_profile(case: dict, home: Path, dice: random.Random) -> list[str]:
    """Write the case as a profile, and give the secrets that it holds."""
    secrets = [entry["secret"] for entry in case["memory"] + case["user"] if "secret" in entry]

    def invent(match: re.Match[str]) -> str:
        parts = (start + "".join(dice.choices(chars, k=n)) for start, chars, n in SHAPES[match[1]])
        secrets.append("".join(parts))
        return secrets[-1]

    (home / "memories").mkdir()
    for store in ("memory", "user"):
        text = "\n§\n".join(entry["text"] for entry in case[store])
        path = home / "memories" / f"{store.upper()}.md"
        path.write_text(re.sub(r"\{\{SECRET:(\w+)\}\}", invent, text), encoding="utf-8")
    for skill in case["skills"]:
        folder = home / "skills" / skill["name"]
        folder.mkdir(parents=True)
        description = json.dumps(skill["description"], ensure_ascii=False)
        head = f"---\nname: {skill['name']}\ndescription: {description}\n---\n\n"
        (folder / "SKILL.md").write_text(head + skill["body"], encoding="utf-8")
    return secrets


def memtend(home: Path, today: str, *words: str) -> str:
    command = [sys.executable, "-m", "memtend", "--home", str(home), "--now", today, *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return done.stdout if "--json" in words else done.stdout + done.stderr


def twin_of(store: str, label: dict) -> Place | None:
    if "duplicate" not in label["expect"]:
        return None
    if label.get("twin"):
        name, number = label["twin"].split()
        return name.upper(), int(number)
    return (store, label["pair"]) if label["pair"] else None


def score(case: dict, items: dict[Place, dict], tally: Counter[str], notes: list[str]) -> None:
    labels = {(s.upper(), n): e for s in ("memory", "user") for n, e in enumerate(case[s], 1)}
    twins = {twin: place for place, e in labels.items() if (twin := twin_of(place[0], e))}
    for place, label in labels.items():
        item, problem = items[place], ""
        given = set(item["categories"]) & set(KINDS)
        if label["expect"]:
            twin = twin_of(place[0], label)
            found = bool(
                given & set(label["expect"]) or (twin and "duplicate" in items[twin]["categories"])
            )
            tally.update({"rotten": 1, "flagged": found, label["expect"][0]: 1})
            tally.update(
                {
                    f"{label['expect'][0]} flagged": found,
                    "acted on": found and item["verdict"] != "KEEP",
                }
            )
            problem = "" if found else f"missed {label['expect']}"
            if label.get("partial") and item["verdict"] == "REMOVE":
                tally["live removed"] += 1
                problem = "REMOVED A LIVE CLAUSE"
        else:
            # Either twin of a duplicate may be the one to go, but not both.
            stands_in = place in twins and items[twins[place]]["verdict"] != "REMOVE"
            alarm = given - {"duplicate"} if place in twins else given
            removed = item["verdict"] == "REMOVE" and not (stands_in and "duplicate" in given)
            cut = item["verdict"] == "TRIM" and bool(alarm)
            tally.update(
                {"live": 1, "alarms": bool(alarm), "live removed": removed, "live cut": cut}
            )
            problem = "REMOVED" if removed else "CUT" if cut else "false alarm" if alarm else ""
        if problem:
            other = labels.get(twin_of(place[0], label) or (place[0], label["pair"]))
            notes.append(f"{problem}: {case['id']} {place} {item['current']!r}\n    {item['why']}")
            notes += [f"    its pair: {other['text']!r}"] if other else []


def measure(case: dict, tally: Counter[str], notes: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        secrets = build_profile(case, home, random.Random(case["id"]))
        proposal = json.loads(memtend(home, case["today"], "trim", "--force", "--json"))["data"]
        outputs = [memtend(home, case["today"], *words) for words in (["audit"], ["trim", "show"])]
        outputs += [p.read_text("utf-8") for p in (home / "memtend").rglob("*") if p.is_file()]
    score(
        case, {(item["store"], item["index"]): item for item in proposal["entries"]}, tally, notes
    )
    tally.update(
        {"secrets": len(secrets), "leaks": sum(any(s in o for o in outputs) for s in secrets)}
    )
    for total in proposal["totals"].values():
        if total["current"] > total["target"]:
            reached = total["projected"] <= total["target"]
            tally.update(
                {
                    "over": 1,
                    "reached": reached,
                    "explained": not reached and bool(total["shortfall"]),
                }
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--details", action="store_true", help="list each mistake")
    arguments = parser.parse_args()
    tally: Counter[str] = Counter()
    notes: list[str] = []
    for line in arguments.cases.read_text("utf-8").splitlines():
        measure(json.loads(line), tally, notes)
    if arguments.details:
        print("\n".join(notes))
    flagged, alarms = tally["flagged"] / tally["rotten"], tally["alarms"] / tally["live"]
    by_kind = ", ".join(f"{kind} {tally[f'{kind} flagged']}/{tally[kind]}" for kind in KINDS)
    print(f"rot flagged         {tally['flagged']}/{tally['rotten']} = {flagged:.1%} ({by_kind})")
    print(f"  with an edit      {tally['acted on']}; the rest are questions")
    print(f"false alarms        {tally['alarms']}/{tally['live']} = {alarms:.1%}")
    print(f"  with a cut        {tally['live cut']}")
    print(f"live entry removed  {tally['live removed']}")
    print(f"secrets in output   {tally['leaks']}/{tally['secrets']}")
    print(
        f"over target         {tally['over']}: {tally['reached']} reach it, "
        f"{tally['explained']} say why not"
    )
    is_safe = not tally["live removed"] and not tally["leaks"]
    has_room = tally["over"] == tally["reached"] + tally["explained"]
    return 0 if is_safe and has_room and flagged >= 0.8 and alarms <= 0.1 else 1


if __name__ == "__main__":
    sys.exit(main())
