"""How often `context` hands over a right note, and how often it keeps silent. Exits 1 on a miss.

python benchmarks/context_quality.py FOLDER

FOLDER has facts.jsonl ({id, conversation, text}) and questions.jsonl ({conversation, question,
facts}). Each conversation's facts are parked in a profile of their own, which is then asked every
question. The thresholds were chosen on the first conversation, so the others are held out.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from memtend.client import Client
from memtend.gate.park import Parker
from memtend.gate.replay import Replayer
from memtend.gate.submit import unsaved
from memtend.gate.writes import MemoryWrite
from memtend.hosts.staged import AGENT
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.store.writer import change

TARGETS = {"right note": 0.6, "silent": 0.9}


def park_all(home: Path, texts: Iterable[str]) -> None:
    """Stage these texts, and park them in one decision."""
    (home / "memories").mkdir(parents=True, exist_ok=True)
    host = Client(home).host
    writes = (unsaved(MemoryWrite("add", "memory", text), AGENT) for text in texts)
    ids = [pending.stage(host, write) for write in writes]

    def edit(draft: Draft) -> None:
        replayer, parker = Replayer(Draft(host)), Parker(draft, None)
        for id_ in ids:
            parker.park(replayer.preview(pending.read_record(host, "memory", id_)))

    change(host, edit)


def measure(name: str, facts: list[dict], questions: list[dict]) -> Counter:
    texts = {fact["id"]: fact["text"] for fact in facts if fact["conversation"] == name}
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        park_all(Path(folder), texts.values())
        history = Client(Path(folder)).history
        for question in questions:
            handed = {note.text for note in history.context(question["question"]).notes}
            if question["conversation"] == name:
                measured, is_met = "right note", any(texts[f] in handed for f in question["facts"])
            else:
                measured, is_met = "silent", not handed
            counts[measured, "of"] += 1
            counts[measured] += is_met
    return counts


def report(name: str, counts: Counter) -> bool:
    shares = {measured: counts[measured] / counts[measured, "of"] for measured in TARGETS}
    is_met = all(shares[measured] >= target for measured, target in TARGETS.items())
    cells = (f"{m} {shares[m]:.1%} of {counts[m, 'of']:<4}" for m in TARGETS)
    print(f"{name:<22}", *cells, "" if is_met else "missed")
    return is_met


def main(folder: Path) -> int:
    facts, questions = (
        [json.loads(line) for line in (folder / name).read_text("utf-8").splitlines()]
        for name in ("facts.jsonl", "questions.jsonl")
    )
    tuning, *others = dict.fromkeys(fact["conversation"] for fact in facts)
    report(f"{tuning} (tuning)", measure(tuning, facts, questions))
    held_out = Counter()
    for name in others:
        report(name, counts := measure(name, facts, questions))
        held_out += counts
    return 0 if report("held out", held_out) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
