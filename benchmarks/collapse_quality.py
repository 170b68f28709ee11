"""Bloat a corpus of facts threefold, collapse it, and see what is left and what is lost.

Usage: collapse_quality.py FOLDER, which holds facts.jsonl and questions.jsonl.
With fetched models it runs twice, and also shows what merging at a cosine of 0.9 would do.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from made_corpus import page, write_corpus
from whole_process import MEMTEND

from memtend.corpus.compose import escape
from memtend.corpus.loading import load
from memtend.corpus.locate import open_corpus
from memtend.corpus.search import search_of
from memtend.judge.choice import open_judge
from memtend.judge.passage import Passage, lost_facts
from memtend.judge.relation import Judge

SWAPS = (
    "enjoys=likes believes=thinks recently=lately started=began wants=wishes helps=aids "
    "important=vital values=prizes finds=considers plans=intends feels=senses people=folks "
    "kids=children shared=showed expresses=voices support=backing attended=visited big=large "
    "mentioned=said passionate=keen appreciates=welcomes offers=gives community=neighbourhood"
)
SYNONYMS = dict(pair.split("=") for pair in SWAPS.split())
FRAMES = (
    "It came up that {}.",
    "According to the chat, {}.",
    "Worth noting: {}.",
    "{}, as was said.",
)
ASIDES = ("", "Noted again.", "This came up twice.")


def reworded(text: str, rng: random.Random) -> str:
    """Mechanical, and so easier than a model's rewording. It changes no hard fact."""
    words = [SYNONYMS.get(word, word) for word in text.rstrip(".").split()]
    sentence = " ".join(w for w in words if w not in ("a", "an", "the") or rng.random() < 0.5)
    if rng.random() < 0.5 and (
        tail := re.search(r" ((?:in|for|at|during|with) .{5,60})$", sentence)
    ):
        return f"{tail[1][0].upper()}{tail[1][1:]}, {sentence[: tail.start()].rstrip(',')}."
    return rng.choice(FRAMES).format(sentence)


def bloated(facts: list[dict]) -> Iterator[tuple[str, str]]:
    """Each fact and two copies: a third of those repeat its claim, and the rest reword it."""
    rng = random.Random(1)
    for fact in facts:
        for copy, aside in enumerate(ASIDES):
            is_reworded = copy and rng.random() < 2 / 3
            claim = escape(reworded(fact["text"], rng) if is_reworded else fact["text"])
            head = f'<meta name="memhtml-entity" content="person:{fact["speaker"].lower()}">\n'
            title = " ".join(claim.split()[:8])
            path = f"resources/{fact['conversation']}/{fact['id']}~{copy}.html"
            yield path, page(title, claim, aside * (not is_reworded), head=head, day=fact["date"])


def fact_in(path: str) -> str:
    return path.rpartition("/")[2].partition("~")[0]


def report(name: str, root: Path, facts: list[dict], questions: list[dict]) -> None:
    corpus = open_corpus(root)
    version = load(corpus, corpus.head()).version
    search, active = search_of(corpus, version), version.active()
    holds = {m.path: set(map(fact_in, m.targets("supersedes") or [m.path])) for m in active}
    heirs: dict[str, list[str]] = {}
    for memory in active:
        for fact in holds[memory.path]:
            heirs.setdefault(fact, []).append(memory.prose())
    lost = sum(
        len(lost_facts(Passage(fact["text"]), Passage("\n".join(heirs.get(fact["id"], ())))))
        for fact in facts
    )
    recall = statistics.fmean(
        len({f for hit in search(q["question"], 10) for f in holds[hit.path]} & set(q["facts"]))
        / len(q["facts"])
        for q in questions
    )
    # Folding two facts into one record removes no excess, so it earns nothing here.
    excess = sum(len(texts) - 1 for texts in heirs.values())
    print(
        f"{name:<22}{len(active):>6} records, {1 - excess / (2 * len(facts)):6.1%} of the excess "
        f"gone, {sum(len(ids) > 1 for ids in holds.values())} hold several facts, "
        f"{len(facts) - len(heirs)} facts and {lost} hard facts lost, recall@10 {recall:.3f}"
    )


def by_cosine(files: list[tuple[str, str]], judge: Judge) -> Iterator[tuple[str, str]]:
    """The usual cure: a record goes if an earlier one that stayed is close enough."""
    vectors = judge.vectors([re.search("<mark>(.*)</mark>", html)[1] for _, html in files])
    kept: list[int] = []
    for at, file in enumerate(files):
        if not kept or (vectors[kept] @ vectors[at]).max() < 0.9:
            kept.append(at)
            yield file


def main(folder: str) -> None:
    facts, questions = (
        list(map(json.loads, Path(folder, f"{name}.jsonl").read_text("utf-8").splitlines()))
        for name in ("facts", "questions")
    )
    files, judge = list(bloated(facts)), open_judge()
    has_models = judge.name != "rules"
    variants = {"before the bloat": files[::3], "bloated": files, "collapsed by rules": files}
    if has_models:
        variants |= {"collapsed with models": files, "cosine 0.9": list(by_cosine(files, judge))}
    for name, records in variants.items():
        with tempfile.TemporaryDirectory() as root:
            write_corpus(Path(root), iter(records))
            environment = os.environ | {"MEMTEND_JUDGE": "rules" * ("rules" in name)}
            steps = ("collapse --model fake --ref curate/fold", "merge curate/fold")
            for step in steps if name.startswith("collapsed") else ():
                command = [MEMTEND, "curate", *step.split(), "--repo", root]
                ran = subprocess.run(command, env=environment, capture_output=True, check=False)
                data = json.loads(ran.stdout)
                if ran.returncode or data["data"].get("summary", {}).get("failed"):
                    print(
                        data.get("error")
                        or [c["error"] for c in data["data"]["clusters"] if c["error"]]
                    )
            report(name, Path(root), facts, questions)


if __name__ == "__main__":
    main(*sys.argv[1:])
