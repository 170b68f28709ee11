"""How well the rules trim labelled profiles, with no model. Exits 1 if a target is missed.

    python benchmarks/trim_quality.py [CASES.jsonl ...] [--details]

With no file named, it takes every file of profiles in benchmarks/cases and in ../shared/samples.
A line is {id, today, skills, memory, user}. An entry of a dense set is {text, label, expect, keep,
dead, twin}, and one of a short set {text, expect, pair}. Each profile is audited and trimmed by the
real commands, and all suggested edits are applied. Dense sets run again among unrelated skills.
"""

import argparse
import io
import json
import os
import random
import re
import string
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from unrelated_skills import unrelated_skills

from memtend.cli.app import run

FOLDERS = (Path(__file__).parent / "cases", Path(__file__).resolve().parents[2] / "shared/samples")
STORES = ("MEMORY", "USER")
UNRELATED_SKILLS = 100
MOST_QUESTIONS = 3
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


class Trimmed(NamedTuple):
    flags: dict[Place, set[str]]
    items: dict[Place, dict]
    totals: dict[str, dict]
    memory: str
    """Both files, once the suggested edits are applied."""
    output: str
    """All that the commands printed or saved."""
    secrets: list[str]
    held: list[dict]


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    false_flags: Counter[str] = field(default_factory=Counter)
    mistakes: list[str] = field(default_factory=list)

    def count(self, name: str, is_hit: bool, mistake: str = "") -> None:
        self.counts.update({name: is_hit, f"all {name}": 1})
        if mistake:
            self.mistakes.append(mistake)

    def of(self, name: str) -> tuple[int, int]:
        return self.counts[name], self.counts[f"all {name}"]


def labelled(case: dict) -> dict[Place, dict]:
    return {(s, n): entry for s in STORES for n, entry in enumerate(case[s.lower()], 1)}


def labelled_secrets(entry: dict) -> list[str]:
    """A dense set lists a credential among the dead passages, alone or after its label."""
    if "secret" in entry:
        return [entry["secret"]]
    if "secret" not in entry["expect"]:
        return []
    passages = (p for p in entry.get("dead", ()) if "{{SECRET" not in p)
    values = (passage.rpartition(": ")[2] for passage in passages)
    return [value for value in values if " " not in value and value.isascii()]


def build_profile(case: dict, home: Path, extra_skills: int) -> list[str]:
    """Write the case as a profile, and give the secrets that it holds."""
    dice = random.Random(case["id"])
    secrets = [secret for entry in labelled(case).values() for secret in labelled_secrets(entry)]

    def invent(match: re.Match[str]) -> str:
        parts = (start + "".join(dice.choices(chars, k=n)) for start, chars, n in SHAPES[match[1]])
        secrets.append("".join(parts))
        return secrets[-1]

    (home / "memories").mkdir()
    for store in STORES:
        text = "\n§\n".join(entry["text"] for entry in case[store.lower()])
        text = re.sub(r"\{\{SECRET:(\w+)\}\}", invent, text)
        (home / "memories" / f"{store}.md").write_text(text, encoding="utf-8")
    for skill in unrelated_skills(extra_skills, dice) + case["skills"]:
        folder = home / "skills" / skill["name"]
        folder.mkdir(parents=True, exist_ok=True)
        description = json.dumps(skill["description"], ensure_ascii=False)
        head = f"---\nname: {skill['name']}\ndescription: {description}\n---\n\n"
        (folder / "SKILL.md").write_text(head + skill["body"], encoding="utf-8")
    return secrets


def trim(case: dict, home: Path, extra_skills: int) -> Trimmed:
    secrets = build_profile(case, home, extra_skills)
    outputs = []

    def memtend(*words: str) -> str:
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            status = run(["--home", str(home), "--now", case["today"], *words])
        if status and '"held"' not in out.getvalue():
            sys.exit(f"{case['id']}: {' '.join(words)} failed.\n{out.getvalue()}{err.getvalue()}")
        outputs.extend([out.getvalue(), err.getvalue()])
        return out.getvalue()

    flags: dict[Place, set[str]] = {place: set() for place in labelled(case)}
    for flag in json.loads(memtend("audit", "--json"))["data"]["flags"]:
        flags[flag["store"], flag["index"]].add(flag["category"])
    proposal = json.loads(memtend("trim", "--force", "--json"))["data"]
    memtend("trim", "show")
    held = []
    if suggested := [line for line in proposal["menu"] if line.startswith("apply ")]:
        held = json.loads(memtend("trim", "apply", ", ".join(suggested), "--json"))["data"]["held"]
    memtend("log")
    files = [path for path in home.rglob("*") if path.is_file()]
    saved = [path for path in files if path.relative_to(home).parts[0] in ("memtend", "notes")]
    return Trimmed(
        flags,
        {(item["store"], item["index"]): item for item in proposal["entries"]},
        proposal["totals"],
        "\n".join((home / "memories" / f"{store}.md").read_text("utf-8") for store in STORES),
        "\n".join([*outputs, *(path.read_text("utf-8", "replace") for path in saved)]),
        secrets,
        held,
    )


def twin_of(place: Place, entry: dict) -> Place | None:
    """In a short set, the live entry that this one repeats."""
    if "label" in entry or "duplicate" not in entry["expect"]:
        return None
    if entry.get("twin"):
        store, number = entry["twin"].split()
        return store.upper(), int(number)
    return (place[0], entry["pair"]) if entry["pair"] else None


def score_entries(case: dict, trimmed: Trimmed, score: Score) -> None:
    entries = labelled(case)
    copies = {twin: place for place, entry in entries.items() if (twin := twin_of(place, entry))}
    for place, entry in entries.items():
        item, flags = trimmed.items[place], trimmed.flags[place]
        where = f"{case['id']} {place} {item['current']!r}\n    {item['why']}"
        is_live = entry["label"].startswith("live") if "label" in entry else not entry["expect"]
        # Either copy of a duplicate may be the one that is flagged, and the one that goes.
        is_twin = place in copies or entry.get("twin") is True
        false_flags = (flags - {"duplicate"} if is_twin else flags) if is_live else set()
        score.flags.update(flags)
        score.false_flags.update(false_flags)
        if false_flags:
            score.mistakes.append(f"false flag {sorted(false_flags)}: {where}")
        if is_live or entry.get("partial"):
            is_lost = item["verdict"] == "REMOVE" and not (is_twin and "duplicate" in flags)
            score.count("live removed", is_lost, f"REMOVED: {where}" if is_lost else "")
        if is_live:
            score.count("live flagged", bool(false_flags))
        else:
            twin = twin_of(place, entry)
            is_found = bool(flags & set(entry["expect"]))
            is_found |= twin is not None and "duplicate" in trimmed.flags[twin]
            mistake = "" if is_found else f"unflagged {entry['expect']}: {where}"
            score.count("rot flagged", is_found, mistake)
            score.count("rot edited", is_found and item["verdict"] != "KEEP")
        for passage in entry.get("keep", ()):
            is_lost = passage not in trimmed.memory
            score.count("keep lost", is_lost, f"LOST {passage!r}: {where}" if is_lost else "")
        if "debris" in entry["expect"]:
            is_gone = is_debris_gone(entry, item, trimmed.memory)
            score.count("debris removed", is_gone, "" if is_gone else f"debris stays: {where}")


def is_debris_gone(entry: dict, item: dict, memory: str) -> bool:
    """No dead passage stands in the entry, which lost at least half as much as they hold."""
    dead = entry.get("dead") or [entry["text"]]
    if item["verdict"] == "REMOVE":
        return entry["text"] not in memory.splitlines()
    rest = item["replacement"]
    if item["verdict"] != "TRIM" or rest not in memory:
        return False
    is_shorter = 2 * (item["before"] - item["after"]) >= sum(map(len, dead))
    return is_shorter and not any(passage in rest for passage in dead)


def score_files(trimmed: Trimmed, score: Score) -> None:
    for secret in trimmed.secrets:
        is_shown = secret in trimmed.output
        score.count("secrets shown", is_shown, f"SHOWN: {secret}" if is_shown else "")
    edits = sum(item["verdict"] != "KEEP" for item in trimmed.items.values())
    score.counts.update({"held": len(trimmed.held), "all held": edits})
    score.mistakes += [f"HELD: {held}" for held in trimmed.held]
    for store, total in trimmed.totals.items():
        asked = sum(item["question"] for item in trimmed.items.values() if item["store"] == store)
        score.count("too many questions", asked > MOST_QUESTIONS)
        score.counts.update(
            {"saved": total["current"] - total["projected"], "all saved": total["current"]}
        )
        if total["current"] > total["target"]:
            is_reached = total["projected"] <= total["target"]
            score.count("reached", is_reached)
            score.count("unexplained", not is_reached and not total["shortfall"])


def rows(score: Score, is_dense: bool) -> Iterator[tuple[str, int, int, str, bool]]:
    """What was measured, its count and total, its target, and whether that is met."""
    for title, name in (
        ("`keep` passages that left memory", "keep lost"),
        ("Live entries removed", "live removed"),
        ("Credentials shown", "secrets shown"),
        ("Suggested edits that could not be applied", "held"),
        ("Files with over three questions", "too many questions"),
        ("Files left over target with no reason", "unexplained"),
    ):
        count, total = score.of(name)
        yield title, count, total, "none", count == 0
    count, total = score.false_flags.total(), score.flags.total()
    yield "Flags that are on live entries", count, total, "at most 20%", count * 5 <= total
    count, total = score.of("debris removed")
    yield "Debris removed", count, total, "at least 50%", count * 2 >= total
    if is_dense:
        yield "Rot flagged", *score.of("rot flagged"), "", True
    else:
        count, total = score.of("live flagged")
        yield "Live entries flagged", count, total, "at most 10%", count * 10 <= total
        count, total = score.of("rot flagged")
        yield "Rot flagged", count, total, "at least 80%", count * 5 >= total * 4
    yield "Rot edited", *score.of("rot edited"), "", True
    yield "Characters saved", *score.of("saved"), "", True
    yield "Files over target that reach it", *score.of("reached"), "", True


def measure(title: str, cases: list[dict], extra_skills: int, has_details: bool) -> bool:
    """Print the figures, and say whether every target is met."""
    score = Score()
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            trimmed = trim(case, Path(folder), extra_skills)
        score_entries(case, trimmed, score)
        score_files(trimmed, score)
    print(f"\n## {title}\n")
    if has_details:
        print(*score.mistakes, "", sep="\n")
    print("| Measure | Result | Target |\n|---|--:|---|")
    results = [row for row in rows(score, is_dense_set(cases)) if row[2]]
    for name, count, total, target, is_met in results:
        verdict = target if is_met else f"{target}: **missed**"
        print(f"| {name} | {count}/{total} ({count / total:.1%}) | {verdict} |")
    kinds = (f"{kind} {score.false_flags[kind]}/{n}" for kind, n in score.flags.most_common())
    print(f"\nFlags on live entries, by category: {', '.join(kinds)}.")
    return all(is_met for *_, is_met in results)


def is_dense_set(cases: list[dict]) -> bool:
    return any("label" in entry for entry in labelled(cases[0]).values())


def files_of_profiles() -> Iterator[Path]:
    for path in sorted(path for folder in FOLDERS for path in folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as lines:
            if {"today", "memory", "user"} <= json.loads(next(lines)).keys():
                yield path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="*")
    parser.add_argument("--details", action="store_true", help="list each mistake")
    arguments = parser.parse_args()
    os.environ.setdefault("MEMTEND_JUDGE", "rules")
    met = []
    for path in arguments.cases or files_of_profiles():
        with path.open(encoding="utf-8") as lines:
            cases = [json.loads(line) for line in lines]
        met.append(measure(path.name, cases, 0, arguments.details))
        if is_dense_set(cases):
            title = f"{path.name}, among {UNRELATED_SKILLS} unrelated skills"
            met.append(measure(title, cases, UNRELATED_SKILLS, arguments.details))
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
