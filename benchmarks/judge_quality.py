"""How well each judge tells same, conflict and distinct apart, beside three simple methods.

    python benchmarks/judge_quality.py PAIRS.jsonl [--part held-out|tuning|all] [--details]

A line is {a, b, label, source}. `--part` takes one half of the pairs, split by a hash of their
texts. Cosine and the models need `memtend models fetch`. Exits 1 if the best judge at hand
misses a target.
"""

import argparse
import hashlib
import json
import re
import sys
from collections import Counter
from pathlib import Path

from memtend.judge.choice import open_judge
from memtend.judge.relation import Judge

# Built to fool word overlap, and noisily labelled, so it has a target of its own.
ADVERSARIAL = "paws"
HEAD = (
    "| Source | Method | Precision of `same` | Recall of `same` | Conflicts merged "
    "| Conflicts found | Distinct merged | Distinct called conflict |\n|---|---|" + "--:|" * 6
)

Tally = Counter[tuple[str, str]]


def part_of(row: dict) -> str:
    is_odd = hashlib.sha256(f"{row['a']}\n{row['b']}".encode()).digest()[0] % 2
    return "held-out" if is_odd else "tuning"


def jaccard(a: str, b: str) -> float:
    ours, theirs = (set(re.findall(r"\w+", text.casefold())) for text in (a, b))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def answers(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    """By each method, the best judge last."""
    merges = {
        "exact": [a.casefold() == b.casefold() for a, b in pairs],
        "overlap ≥ 0.85": [jaccard(a, b) >= 0.85 for a, b in pairs],
    }
    judges = {"rules": Judge()}
    judge = open_judge()
    vectors = judge.vectors([text for pair in pairs for text in pair])
    if vectors is not None:
        cosines = (vectors[::2] * vectors[1::2]).sum(axis=1)
        merges |= {f"cosine ≥ {least:.2f}": list(cosines >= least) for least in (0.9, 0.95)}
        judges["models"] = judge
    return {
        **{name: ["same" if m else "distinct" for m in found] for name, found in merges.items()},
        **{name: [c.relation for c in j.compare_all(pairs)] for name, j in judges.items()},
    }


def fractions(tally: Tally) -> list[tuple[int, int]]:
    """In the order of the table's columns."""
    labelled = Counter(label for label, _ in tally.elements())
    merged = sum(count for (_, answer), count in tally.items() if answer == "same")
    cells = (
        ("same", "same"),
        ("conflict", "same"),
        ("conflict", "conflict"),
        ("distinct", "same"),
        ("distinct", "conflict"),
    )
    return [(tally["same", "same"], merged), *((tally[c], labelled[c[0]]) for c in cells)]


def missed_targets(group: str, tally: Tally) -> list[str]:
    precision, recall, merged, found, distinct_merged, false_conflicts = (
        part / max(whole, 1) for part, whole in fractions(tally)
    )
    met = {
        "precision of same ≥ 95%": precision >= 0.95,
        "recall of same ≥ 70%": recall >= 0.7,
        "conflicts merged ≤ 1%": merged <= 0.01,
        "conflicts found ≥ 80%": found >= 0.8,
        "distinct called conflict ≤ 10%": false_conflicts <= 0.1,
    }
    if group == ADVERSARIAL:
        met = {"PAWS distinct merged ≤ 15%": distinct_merged <= 0.15}
    return [target for target, is_met in met.items() if not is_met]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--part", choices=("all", "tuning", "held-out"), default="all")
    parser.add_argument("--details", action="store_true", help="list the best judge's mistakes")
    arguments = parser.parse_args()
    lines = arguments.pairs.read_text("utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if arguments.part in ("all", part_of(row))]
    methods = answers([(row["a"], row["b"]) for row in rows])
    best = list(methods)[-1]
    sources = sorted({row["source"] for row in rows})
    groups = {"all": set(sources) - {ADVERSARIAL}, **{source: {source} for source in sources}}
    missed = []
    print(HEAD)
    for group, members in groups.items():
        for method, found in methods.items():
            judged = zip(rows, found, strict=True)
            tally = Counter((row["label"], a) for row, a in judged if row["source"] in members)
            cells = (f"{n / of:.1%} ({n}/{of})" if of else "" for n, of in fractions(tally))
            print(f"| {group} | {method} | {' | '.join(cells)} |")
            if method == best and group in ("all", ADVERSARIAL):
                missed += missed_targets(group, tally)
    for row, answer in zip(rows, methods[best], strict=True):
        if arguments.details and answer != row["label"]:
            print(f"{row['label']} called {answer}: {row['a']} | {row['b']}")
    print(f"\nTargets missed by {best}: {'; '.join(missed) or 'none'}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
