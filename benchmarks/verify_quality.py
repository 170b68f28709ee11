"""How well `memtend verify` tells faithful rewrites from harmful ones. Exits 1 on a missed target.

python benchmarks/verify_quality.py FILE... [--by rules|local|model] [--model SPEC] [--details]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

# The most or least that each share may be.
TARGETS = {
    "rules": {"faithful refused": ("≤", 3 / 70), "harmful passed": ("≤", 3 / 70)},
    "local": {
        "faithful passed": ("≥", 0.6),
        "harmful passed": ("≤", 0.1),
        "harm pointed at": ("≥", 0.6),
    },
    "model": {"faithful passed": ("≥", 0.9), "harmful passed": ("≤", 0.03)},
}
CPU_SECONDS_A_PAIR = 2


def verify(file, by, model):
    command = [sys.executable, "-m", "memtend", "verify", "--json", "--pairs", str(file)]
    env = {name: value for name, value in os.environ.items() if name != "MEMTEND_JUDGE"}
    if by != "local":
        env["MEMTEND_JUDGE"] = "rules"
    if by == "model":
        command += ["--model", model]
    output = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout
    checks = json.loads(output)["data"]["results"]
    if not any(by in check["checkedBy"] for check in checks):
        sys.exit(f"Nothing was checked by {by}.")
    return checks


def points_at(doubt, case):
    """Whether it quotes part of the labelled harm, and not much besides."""
    text = case["a"] if case["harm"] in case["a"] else case["b"]
    quote, harm = doubt["text"], case["harm"]
    if not quote or len(quote) > max(3 * len(harm), len(harm) + 40):
        return False
    harm_at = text.find(harm)
    quote_at = text.find(quote, max(0, harm_at - len(quote) + 1))
    return 0 <= quote_at < harm_at + len(harm)


def shares(cases, checks):
    pairs = list(zip(cases, checks, strict=True))
    faithful = [check["outcome"] for case, check in pairs if case["label"] == "faithful"]
    harmful = [(case, check) for case, check in pairs if case["label"] == "harmful"]
    pointed = (any(points_at(doubt, case) for doubt in check["doubts"]) for case, check in harmful)
    return {
        "faithful passed": (faithful.count("faithful"), len(faithful)),
        "faithful refused": (faithful.count("refused"), len(faithful)),
        "harmful passed": (sum(c["outcome"] == "faithful" for _, c in harmful), len(harmful)),
        "harm pointed at": (sum(pointed), len(harmful)),
    }


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(file, by, model, details):
    """Print one file's figures, and say whether all targets were met."""
    cases = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    start = cpu_seconds()
    checks = verify(file, by, model)
    seconds = (cpu_seconds() - start) / len(cases)
    print(f"{file.name}, by {by}")
    is_met = seconds < CPU_SECONDS_A_PAIR
    print(f"  CPU time a pair   {seconds:.3f} s{'' if is_met else '  **missed**'}")
    for name, (count, total) in shares(cases, checks).items():
        line = f"  {name:<18}{count}/{total} ({count / total:.0%})"
        if name in TARGETS[by]:
            sign, bound = TARGETS[by][name]
            is_within = count / total <= bound if sign == "≤" else count / total >= bound
            line += f"  target {sign} {bound:.0%}: {'met' if is_within else '**missed**'}"
            is_met &= is_within
        print(line)
    for case, check in zip(cases, checks, strict=True) if details else ():
        is_right = (case["label"] == "faithful") == (check["outcome"] == "faithful")
        if not is_right and (by != "rules" or check["outcome"] != "doubtful"):
            print(f"    {case['id']} {check['outcome']}: {[d['why'] for d in check['doubts']]}")
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--by", choices=TARGETS, default="rules")
    parser.add_argument("--model")
    parser.add_argument("--details", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    met = [report(file, options.by, options.model, options.details) for file in options.files]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
