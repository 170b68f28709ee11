"""Time curation and search beside memhtml, on the same made corpus.

Usage: corpus_speed.py MEMHTML [SIZE…]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from made_corpus import records, write_corpus
from whole_process import MEMTEND, Figures, measure

OFFLINE = {
    **dict.fromkeys(("MEMHTML_EMBED", "MEMHTML_LLM", "MEMHTML_EXTRACT_ENTITIES"), "off"),
    **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy"),
    "AWS_EC2_METADATA_DISABLED": "true",
    "MEMTEND_JUDGE": "rules",
}
RUN = ("curate", "run", "--model", "fake", "--ref")


def one_round(root: Path, memhtml: str, query: str) -> dict[str, Figures]:
    """Starts from a corpus with no cache of either program, and leaves it so."""

    def timed(program: str, *words: str) -> Figures:
        return measure([program, *words, "--repo", str(root)], root)

    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", root, *words], text=True).strip()

    def searching(program: str, *words: str) -> Figures:
        return sorted(timed(program, *words, query) for _ in range(5))[2]

    seed, figures = git("rev-parse", "main"), {}
    try:
        figures["memhtml index"] = timed(memhtml, "index", "rebuild", "--no-embed")
        figures["memhtml search"] = searching(memhtml, "search")
    except SystemExit as failure:
        print(failure)
    figures["cold plan"] = timed(MEMTEND, "curate", "collapse", "--dry-run")
    figures["cold run"] = timed(MEMTEND, *RUN, "curate/cold")
    figures["search"] = searching(MEMTEND, "corpus", "search")
    git("branch", "-D", "curate/cold")
    figures["warm run"] = timed(MEMTEND, *RUN, "curate/warm")
    figures["warm plan"] = timed(MEMTEND, "curate", "collapse", "--dry-run")
    figures["merge"] = timed(MEMTEND, "curate", "merge", "curate/warm")
    git("branch", "-D", "curate/warm")
    git("reset", "--hard", seed)
    shutil.rmtree(root / ".memhtml")
    return figures


def main(memhtml: str, *sizes: str) -> None:
    os.environ.update(OFFLINE)
    for size in map(int, sizes or ("1000", "10000", "100000")):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            write_corpus(root, records(size))
            query = next(records(size))[1].partition("<title>")[2].partition("<")[0]
            rounds = [one_round(root, memhtml, query) for _ in range(1 if size > 10_000 else 3)]
        print(f"{size:,} records")
        seconds = {name: statistics.median(r[name].seconds for r in rounds) for name in rounds[0]}
        for name, time in seconds.items():
            rival = seconds.get("memhtml search" if name.endswith("search") else "memhtml index")
            share = f"{time / rival:6.1%} of memhtml's" if rival and "memhtml" not in name else ""
            peak = max(r[name].megabytes for r in rounds)
            print(f"  {name:<16}{time:8.2f} s {peak:6.0f} MB  {share}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
