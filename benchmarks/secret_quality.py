"""How many credentials are hidden, and how often harmless text is. Exits 1 on a missed target.

python benchmarks/secret_quality.py FILE... [--details]

A line of a file is {language, text, secrets}. The cases are invented and model-labelled.
"""

import argparse
import json
import sys
from pathlib import Path

from memtend.text.secrets.find import find_secrets

LEAST_FOUND = 0.9
MOST_FALSE_ALARMS = 0.05


def is_right(case):
    """Whether every character of each credential is hidden or, if there is none, nothing is."""
    text = case["text"]
    hidden = {at for secret in find_secrets(text, ()) for at in range(secret.start, secret.end)}
    if not case["secrets"]:
        return not hidden
    places = ((text.index(value), len(value)) for value in case["secrets"])
    return all(hidden.issuperset(range(start, start + length)) for start, length in places)


def show(name, count, total, target, is_met):
    outcome = "met" if is_met else "**missed**"
    print(f"  {name:<14}{count}/{total} ({count / total:.0%})  target {target}: {outcome}")


def report(file, details):
    """Print one file's figures, and say whether both targets were met."""
    cases = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    secret = [is_right(case) for case in cases if case["secrets"]]
    harmless = [is_right(case) for case in cases if not case["secrets"]]
    found, alarms = secret.count(True), harmless.count(False)
    print(f"{file.name}, {len({case['language'] for case in cases})} languages")
    finds_enough = found >= LEAST_FOUND * len(secret)
    is_quiet = alarms <= MOST_FALSE_ALARMS * len(harmless)
    show("found", found, len(secret), f"≥ {LEAST_FOUND:.0%}", finds_enough)
    show("false alarms", alarms, len(harmless), f"≤ {MOST_FALSE_ALARMS:.0%}", is_quiet)
    for case in cases if details else ():
        if not is_right(case):
            print(f"    {'missed' if case['secrets'] else 'false alarm'}: {case['text']!r}")
    return finds_enough and is_quiet


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--details", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    met = [report(file, options.details) for file in options.files]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
