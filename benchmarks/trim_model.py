"""What the suggested menu of a model's trim achieves, applied for real.

    python benchmarks/trim_model.py CASES.jsonl --model SPEC [--record DIR] [--dump FILE]
    python benchmarks/trim_model.py CASES.jsonl --replay DIR [--dump FILE]
    python benchmarks/trim_model.py --demo (--model SPEC | --replay DIR)

A line is {id, today, skills, memory, user}; an entry is {text, keep}. A recording is
DIR/ID/N.prompt.txt and N.reply.txt, and is replayed by profile and call number. Where a reply is
missing its prompt is left: write the reply beside it, and run again. `--demo` makes the recording
that `memtend demo` plays. Whether the `keep` passages kept their meaning is for a reader of the
dump to say. Exits 1 if a target is missed, and 2 while replies are missing.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from trim_quality import STORES, build_profile

from memtend.cli.demos.stage import SAMPLE, SAMPLE_DATE

COLUMNS = ("before", "after", "over", "reached", "calls", "edits", "doubtful", "refused", "moved")


def memtend(home: Path, today: str, *words: str) -> dict:
    """Run the real command, and give its data. A held entry shows as a wrong projection."""
    command = [sys.executable, "-m", "memtend", "--home", str(home), "--now", today, *words]
    done = subprocess.run([*command, "--json"], capture_output=True, encoding="utf-8", check=False)
    return json.loads(done.stdout).get("data") or sys.exit(done.stdout)


def entries_of(home: Path, store: str) -> list[str]:
    text = (home / "memories" / f"{store}.md").read_text(encoding="utf-8")
    return text.split("\n§\n") if text else []


def model_flags(options: argparse.Namespace, name: str) -> list[str]:
    if options.replay:
        (options.replay / name).mkdir(parents=True, exist_ok=True)
        return ["--model", f"replay:{options.replay / name}"]
    recording = ["--record", str(options.record / name)] if options.record else []
    return ["--model", options.model, *recording]


def unanswered(folder: Path) -> list[Path]:
    prompts = sorted(folder.glob("*.prompt.txt"))
    return [p for p in prompts if not p.with_name(p.name.replace("prompt", "reply")).exists()]


def trim(home: Path, today: str, flags: list[str]) -> tuple[dict, Counter]:
    """Propose, apply each `apply` line of the menu, and count."""
    proposal = memtend(home, today, "trim", "--force", *flags)
    applied = set()
    for line in (line for line in proposal["menu"] if line.startswith("apply")):
        outcome = memtend(home, today, "trim", "apply", line)
        applied |= {(done["store"], done["index"]) for done in outcome["applied"]}
    edits = {
        item["group"] or (item["store"], item["index"]): item
        for item in proposal["entries"]
        if item["verdict"] != "KEEP"
    }
    moves = [i for key, i in edits.items() if key in applied and i["verdict"] == "MOVE"]
    counts = Counter(calls=proposal["usage"]["calls"], edits=len(edits), moved=len(moves))
    counts["doubtful"] = sum(
        bool(item["cautions"] or (item["check"] and item["check"]["doubts"]))
        for item in edits.values()
    )
    counts["refused"] = sum("was refused" in warning for warning in proposal["warnings"])
    counts["tokens"] = proposal["usage"]["inputTokens"] + proposal["usage"]["outputTokens"]
    for store, total in proposal["totals"].items():
        size = len("\n§\n".join(entries_of(home, store)))
        moved = sum(item["before"] - item["after"] for item in moves if item["store"] == store)
        counts.update(before=total["current"], after=size, moved_chars=moved)
        counts["mispredicted"] += size != total["projected"]
        if total["current"] > total["target"]:
            counts.update(over=1, reached=int(size <= total["target"] and not moved))
    return proposal, counts


def measure(case: dict, options: argparse.Namespace) -> tuple[dict, Counter]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        build_profile(case, home, options.skills)
        proposal, counts = trim(home, case["today"], model_flags(options, case["id"]))
        final = {store: entries_of(home, store) for store in STORES}
    old = {store: [entry["text"] for entry in case[store.lower()]] for store in STORES}
    keep = [text for entry in case["memory"] + case["user"] for text in entry.get("keep", ())]
    dump = {"id": case["id"], "old": old, "keep": keep, "final": final}
    return dump | {"warnings": proposal["warnings"]}, counts


def row(name: str, counts: Counter) -> str:
    saving = 1 - counts["after"] / max(1, counts["before"])
    return f"{name:<20}{saving:>7.1%}" + "".join(f"{counts[column]:>9}" for column in COLUMNS)


def run_cases(options: argparse.Namespace) -> int:
    cases = [json.loads(line) for line in options.cases.read_text(encoding="utf-8").splitlines()]
    print(f"{'profile':<20}{'saving':>7}" + "".join(f"{column:>9}" for column in COLUMNS))
    total, most_calls, dumps, waiting = Counter(), 0, [], []
    for case in (case for case in cases if options.only in case["id"]):
        dump, counts = measure(case, options)
        if options.replay and (prompts := unanswered(options.replay / case["id"])):
            waiting += prompts
            continue
        print(row(case["id"], counts), *dump["warnings"], sep="\n    ", flush=True)
        total.update(counts)
        most_calls = max(most_calls, counts["calls"])
        dumps.append(json.dumps(dump, ensure_ascii=False) + "\n")
    print(row("all", total))
    if options.dump:
        options.dump.write_text("".join(dumps), encoding="utf-8")
    if waiting:
        print("Waiting for a reply to:", *waiting, sep="\n")
        return 2
    saving = 1 - (total["after"] + total["moved_chars"]) / max(1, total["before"])
    reached, over, wrong = total["reached"], total["over"], total["mispredicted"]
    targets = {
        f"saving, moves out aside: {saving:.1%} (at least 25%)": saving >= 0.25,
        f"at target with no move out: {reached} of {over} (9 in 10)": reached >= 0.9 * over,
        f"most calls for a profile: {most_calls} (at most 4)": most_calls <= 4,
        f"files whose projected size was wrong: {wrong} (none)": not wrong,
    }
    for target, is_met in targets.items():
        print(target if is_met else f"{target} **missed**")
    print(f"tokens reported: {total['tokens']:,}")
    return 0 if all(targets.values()) else 1


def record_demo(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        home, options.record = Path(folder, "home"), Path(folder)
        shutil.copytree(SAMPLE, home)
        proposal, counts = trim(home, SAMPLE_DATE, model_flags(options, "demo"))
        exchange = (options.replay or options.record) / "demo"
        if waiting := unanswered(exchange):
            print("Waiting for a reply to:", *waiting, sep="\n")
            return 2
        for old in (SAMPLE / "recording").glob("*.reply.txt"):
            old.unlink()
        for reply in exchange.glob("*.reply.txt"):
            shutil.copyfile(reply, SAMPLE / "recording" / reply.name)
    print(row("demo", counts), *proposal["warnings"], sep="\n    ")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    what, who = (parser.add_mutually_exclusive_group(required=True) for _ in range(2))
    what.add_argument("cases", type=Path, nargs="?")
    what.add_argument("--demo", action="store_true")
    who.add_argument("--model")
    who.add_argument("--replay", type=Path)
    parser.add_argument("--record", type=Path)
    parser.add_argument("--dump", type=Path, help="JSON lines: old entries, keep passages, final")
    parser.add_argument("--skills", type=int, default=0, help="unrelated skills to add")
    parser.add_argument("--only", default="", help="the profiles whose id holds this")
    options = parser.parse_args()
    return record_demo(options) if options.demo else run_cases(options)


if __name__ == "__main__":
    sys.exit(main())
