"""What the judge costs: by rules, by models the first time, and from the cache.

python benchmarks/judge_speed.py
"""

import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from memtend.judge.choice import open_judge
from memtend.judge.relation import Judge
from memtend.models.local import installed
from memtend.models.local.cache import RowCache

CACHED = 100_000


def report(label: str, count: int, work: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{label:<32}{wall:7.2f} s for {count:>7,}  {cpu / count * 1000:8.3f} ms of CPU each")


def main() -> None:
    lines = (Path(__file__).parent / "cases/pairs_tuning.jsonl").read_text("utf-8").splitlines()
    pairs = [(row["a"], row["b"]) for row in map(json.loads, lines)]
    texts = sorted({text for pair in pairs for text in pair})
    report("loading the rules", 1, lambda: Judge().compare("It is quick.", "很快。"))
    report("pairs by rules", len(pairs), lambda: Judge().compare_all(pairs))
    report("the same, already read", len(pairs), lambda: Judge().compare_all(pairs))
    if open_judge().name == Judge.name:
        return
    with tempfile.TemporaryDirectory() as folder:
        for role in installed.ROLES:
            Path(folder, role).symlink_to(installed.models_folder().resolve() / role)
        os.environ["MEMTEND_MODELS"] = folder
        judge = open_judge()
        report("loading both models", 1, lambda: judge.compare("It is quick.", "It is speedy."))
        report("new vectors", len(texts), lambda: judge.vectors(texts))
        report("new pairs by models", len(pairs), lambda: judge.compare_all(pairs))
        # Embedding that many would take minutes, and the cache does not care what it holds.
        many = [f"{texts[number % len(texts)]} {number}" for number in range(CACHED)]
        manifest = installed.read_manifest(Path(folder, "embedder"))
        cache = RowCache(Path(folder, installed.CACHE), manifest.fingerprint, manifest.width)
        filler = judge.vectors(texts[:1])
        cache.rows(many, lambda new: filler.repeat(len(new), axis=0))
        report("cached vectors", CACHED, lambda: open_judge().vectors(many))


if __name__ == "__main__":
    main()
