"""A year of writes into a 2,200-character memory: with memtend, and with Hermes alone.

python benchmarks/year.py HERMES_PYTHON [--days N] [--seed N] [--asks approve] [--keep FOLDER]
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from year_memtend import DECISIONS, Outcome, with_memtend
from year_stream import WORDINGS, Stream, make_stream

MOST_DECISIONS = 5


def hermes_alone(python: str, home: Path, days: int, seed: int) -> Outcome:
    home.mkdir(parents=True)
    environment = {"PATH": os.defpath, "HOME": str(home), "HERMES_HOME": str(home)}
    # The tests put their guard against the network there.
    environment |= {k: v for k, v in os.environ.items() if k.startswith(("PYTHONPATH", "TEST_"))}
    done = subprocess.run(
        [python, Path(__file__).with_name("year_hermes.py"), str(days), str(seed)],
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return Outcome(**json.loads(done.stdout.splitlines()[-1]))


def report_memory(stream: Stream, sides: Mapping[str, Outcome]) -> None:
    kinds = Counter(write.kind for write in stream.writes)
    changed = sum(len(fact.values) > 1 for fact in stream.facts)
    print(f"{len(stream.writes)} writes: {dict(kinds)}. {changed} facts changed.\n")
    for side, (hot, _) in sides.items():
        rules = sum(write.text in hot for write in stream.writes if write.kind == "rule")
        facts = Counter(fact.answer_in(hot) for fact in stream.facts)
        print(
            f"{side}: hot memory has {rules} of {kinds['rule']} rules word for word, "
            f"{facts['current'] + facts['both']} current facts and {facts['outdated']} outdated"
        )


def report_answers(wording: str, sides: Mapping[str, Outcome]) -> None:
    print(f"\n{'Each fact, ' + wording:<38}current value  (beside an outdated one)  outdated alone")
    for side, outcome in sides.items():
        answers = outcome.answers[wording]
        for way in answers[0] if answers else ():
            got = Counter(answer[way] for answer in answers)
            current, label = got["current"] + got["both"], f"{side}, {way}"
            share = current / len(answers)
            print(f"{label:<38}{current:>7}{share:>6.0%}{got['both']:>26}{got['outdated']:>16}")


def report_decisions(weeks: Sequence[Counter[str]]) -> None:
    print("\nDecisions a week")
    totals = [week.total() for week in weeks]
    rows = {kind: [week[kind] for week in weeks] for kind in DECISIONS} | {"all": totals}
    for kind, counts in rows.items():
        print(f"  {kind:<14}mean {statistics.mean(counts):3.1f}   worst {max(counts)}")
    over = sum(total > MOST_DECISIONS for total in totals)
    print(f"{over} of {len(weeks)} weeks took more than {MOST_DECISIONS}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hermes_python", help="the Python that Hermes is installed in")
    parser.add_argument("--days", type=int, default=364, choices=range(7, 366), metavar="N")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--asks", choices=("reject", "approve"), default="reject", help="the answer to every ask"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave both profiles there")
    chosen = parser.parse_args()
    if chosen.keep and chosen.keep.exists():
        parser.error(f"{chosen.keep} exists; name a new folder")
    stream = make_stream(chosen.days, chosen.seed)
    with tempfile.TemporaryDirectory() as temporary:
        folder = (chosen.keep or Path(temporary)).resolve()
        theirs = hermes_alone(chosen.hermes_python, folder / "hermes", chosen.days, chosen.seed)
        ours, weeks = with_memtend(folder / "memtend", stream, chosen.asks)
    sides = {"memtend": ours, "Hermes alone": theirs}
    report_memory(stream, sides)
    for wording in WORDINGS:
        report_answers(wording, sides)
    report_decisions(weeks)


if __name__ == "__main__":
    main()
