"""What memtend and two linters find in set-ups of Claude Code, OpenClaw and Codex.

    python benchmarks/agents_quality.py [CASES.yaml ...] [--ctxlint PATH --agnix PATH] [--verbose]

Exits 1 unless, in each set, memtend finds more faults than both linters together, with no more
false alarms than the quieter one. Without the linters it only gives memtend's figures.

One rule scores all three:

- A fault is found by a finding of any level that has its file and roughly its kind, and is no
  false alarm. memtend must also name the very entry, and both entries of a repeat or a conflict.
- A false alarm is a trap that a warning or an error calls a fault of the kind that it looks like.
  Advice on size or style is none.
- Other findings are the warnings and errors about neither a fault nor a trap.
- A linter runs with several settings. A fault counts if any run finds it. False alarms and other
  findings count only in the first run, which has the settings that a user of that host would use.
"""

import argparse
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from agents_cases import Case, Label, Setup, build, load
from agents_tools import Finding, Run, agnix, ctxlint, memtend

KINDS = {
    "cut": "Entry cut at a cap",
    "unloaded": "File that never loads",
    "import": "Broken import",
    "repeat": "Repeat",
    "conflict": "Conflict",
    "link": "Broken index link",
    "orphan": "Orphan",
    "debris": "Debris",
    "secret": "Credential",
    "script": "Script that is gone",
    "path": "File that is gone",
    "skill": "Skill fault",
}
PAIRS = ("repeat", "conflict")
BOTH = "both linters"

Tool = Callable[[Setup], list[Run]]


@dataclass
class Score:
    """Faults and traps are known by their descriptions."""

    found: set[str] = field(default_factory=set)
    alarms: set[str] = field(default_factory=set)
    others: list[str] = field(default_factory=list)


def describe(case: Case, label: Label) -> str:
    return f"{case.id}: {label.kinds[0]} in {next(iter(label.at))} ({label.note})"


def is_near(finding: Finding, label: Label) -> bool:
    return bool(finding.kinds & set(label.kinds) and finding.files & label.at.keys())


def is_about(finding: Finding, label: Label) -> bool:
    said = f"{finding.text}\n{finding.message}"
    words = (label.at[name] for name in finding.files & label.at.keys())
    return is_near(finding, label) and any(word in said for word in words)


def names_entries(finding: Finding, fault: Label) -> bool:
    if fault.kinds[0] not in PAIRS:
        return is_about(finding, fault)
    has_both = all(words in finding.text for words in fault.at.values())
    return is_near(finding, fault) and has_both and finding.files >= fault.at.keys()


def add_case(score: Score, case: Case, runs: list[Run], must_name_entry: bool) -> None:
    def is_on_fault(finding: Finding) -> bool:
        points_at = names_entries if must_name_entry else is_about
        return any(points_at(finding, fault) for fault in case.faults)

    def is_on_trap(finding: Finding) -> bool:
        return finding.is_accusation and any(is_about(finding, trap) for trap in case.traps)

    def is_in_cut_file(finding: Finding) -> bool:
        # A cut takes filler along with the planted entry.
        return any("cut" in fault.kinds and is_near(finding, fault) for fault in case.faults)

    finds = names_entries if must_name_entry else is_near
    counted = [f for f in set.union(*runs) if is_on_fault(f) or not is_on_trap(f)]
    for fault in case.faults:
        if any(finds(finding, fault) for finding in counted):
            score.found.add(describe(case, fault))

    rest = [f for f in runs[0] if f.is_warning and not is_on_fault(f)]
    for trap in case.traps:
        if any(finding.is_accusation and is_about(finding, trap) for finding in rest):
            score.alarms.add(describe(case, trap))
    score.others += sorted(
        f"{case.id}: {f.rule} in {', '.join(sorted(f.files))}: {f.message}"
        for f in rest
        if not is_on_trap(f) and not is_in_cut_file(f)
    )


def measure(cases: list[Case], tools: dict[str, Tool]) -> dict[str, Score]:
    scores = {name: Score() for name in tools}
    for case in cases:
        # A random name may hold "_", and then ctxlint does not find Claude Code's memory.
        user = Path(tempfile.gettempdir()).resolve() / uuid.uuid4().hex
        user.mkdir(mode=0o700)
        try:
            setup = build(case, user)
            for name, tool in tools.items():
                add_case(scores[name], case, tool(setup), must_name_entry=name == "memtend")
        finally:
            shutil.rmtree(user)
    return scores


def print_table(cases: list[Case], scores: dict[str, Score]) -> None:
    def row(title: str, *cells: object) -> None:
        print(f"  {title:24}" + "".join(f"{cell:>14}" for cell in cells))

    groups: dict[str, set[str]] = {title: set() for title in KINDS.values()}
    for case in cases:
        for fault in case.faults:
            for title in (KINDS[fault.kinds[0]], f"On {case.agent}"):
                groups.setdefault(title, set()).add(describe(case, fault))
    groups["All faults"] = set().union(*groups.values())
    row("", "planted", *scores)
    for title, faults in groups.items():
        row(title, len(faults), *(len(faults & score.found) for score in scores.values()))
    traps = sum(len(case.traps) for case in cases)
    row("False alarms on traps", traps, *(len(score.alarms) for score in scores.values()))
    row("Other findings", "", *(len(score.others) for score in scores.values()))


def print_mistakes(cases: list[Case], name: str, score: Score) -> None:
    faults = [describe(case, fault) for case in cases for fault in case.faults]
    lines = [f"did not find {fault}" for fault in faults if fault not in score.found]
    lines += [f"false alarm {trap}" for trap in sorted(score.alarms)]
    lines += [f"other {finding}" for finding in score.others]
    for line in lines:
        print(f"  {name}: {line}")


def is_met(cases: list[Case], tools: dict[str, Tool], verbose: bool) -> bool:
    scores = measure(cases, tools)
    if verbose:
        for name, score in scores.items():
            print_mistakes(cases, name, score)
    ours, *linters = scores.values()
    if not linters:
        print_table(cases, scores)
        print("  Not compared: that needs --ctxlint and --agnix.")
        return True
    one, two = linters
    both = Score(one.found | two.found, one.alarms | two.alarms, one.others + two.others)
    print_table(cases, scores | {BOTH: both})
    quieter = min(len(one.alarms), len(two.alarms))
    met = len(ours.found) > len(both.found) and len(ours.alarms) <= quieter
    target = f"more than {len(both.found)} found, with at most {quieter} false alarms"
    print(f"  Target: {target}: {'met' if met else '**missed**'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", type=Path, help="default: cases/agents_*.yaml")
    parser.add_argument("--ctxlint", type=Path, help="the program; it needs Node on the PATH")
    parser.add_argument("--agnix", type=Path, help="the program")
    parser.add_argument("--verbose", action="store_true", help="list each mistake")
    args = parser.parse_args()
    tools: dict[str, Tool] = {"memtend": memtend}
    if args.ctxlint or args.agnix:
        if not all(path and path.is_file() for path in (args.ctxlint, args.agnix)):
            parser.error("give both --ctxlint and --agnix, each the path of the program")
        tools["ctxlint"] = partial(ctxlint, args.ctxlint.absolute())
        tools["agnix"] = partial(agnix, args.agnix.absolute())
    results = []
    for path in args.cases or sorted(Path(__file__).parent.glob("cases/agents_*.yaml")):
        print(path.stem)
        results.append(is_met(load(path), tools, args.verbose))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
