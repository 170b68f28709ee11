"""See what a long history costs, in time and on disk.

    python benchmarks/long_life.py [history] [batch] [disk]

Exits 1 unless, once warm, a command at 100,000 events takes at most twice what it takes at 1,000;
approving 1,000 writes takes at most 12 times what 100 take, start-up aside; and 3,500 writes to a
memory of 50,000 characters leave at most 18.4 MB, and are then undone to the byte.
The times are processor time, the median of five runs.
"""

import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from limits import MEMORY, MOST_GROWTH, PROSE, ROOMY, Files, profile_of, run, staged, with_patches

from memtend.core.records import new_id
from memtend.gate.replay import Replayer
from memtend.gate.submit import unsaved
from memtend.gate.writes import MemoryWrite
from memtend.hosts.hermes.host import Hermes
from memtend.review.undo import undo
from memtend.store.draft import Draft
from memtend.store.writer import change

MOST_SLOWDOWN = 2
MOST_MEGABYTES = 18.4
RUNS = 5


def text(number: int) -> str:
    return f"{PROSE[number % len(PROSE)]} (#{number}#)."


def memory_of(entries: int) -> Files:
    return {MEMORY: "\n§\n".join(map(text, range(entries))), "config.yaml": ROOMY}


def replace_entries(home: Path, numbers: range, entries: int) -> None:
    """Replace the oldest entry, once for each number. Each is a decision of its own."""

    def edit(draft: Draft) -> None:
        replayer = Replayer(draft)
        for number in numbers:
            write = MemoryWrite("replace", "memory", text(number + entries), f"#{number}#")
            effect = replayer.apply(unsaved(write, "foreground"))
            draft.approval = new_id()
            draft.record("memory.write", effect.target, entries=effect.entries)

    change(Hermes(home), edit)


def history() -> Iterator[bool]:
    commands = ("status", "recall the value of a loop", "memory add Tea.", "undo")
    medians = []
    for events in (1000, 100_000):
        with profile_of(memory_of(20)) as home:
            for start in range(0, events, 250):
                replace_entries(home, range(start, start + 250), 20)
            run(home, "trim --force")  # status then has a proposal to look up
            first, *warm = ([run(home, c) for c in commands] for _ in range(RUNS + 1))
        assert not any(ran.status for runs in (first, *warm) for ran in runs), (first, warm)
        medians.append(
            [statistics.median(r.processor_seconds for r in rs) for rs in zip(*warm, strict=True)]
        )
    for command, small, large, cold in zip(commands, *medians, first, strict=True):
        figures = f"{small:.2f} s, {large:.2f} s (the first time {cold.processor_seconds:.1f} s)"
        yield report(
            f"{command}, 1,000 and 100,000 events", figures, large <= MOST_SLOWDOWN * small
        )


def with_additions(count: int) -> Files:
    writes = (
        staged(n, action="add", content=f"Shelf {n} holds box {7 * n}.") for n in range(count)
    )
    return memory_of(20) | {name: record for write in writes for name, record in write.items()}


def approving(subsystem: str, files_of: Callable[[int], Files], count: int) -> float:
    with profile_of(files_of(count)) as home:
        run(home, "status")
        ran = run(home, f"{subsystem} approve {' '.join(f'{n:08x}' for n in range(count))}")
    assert ran.status == 0, ran
    return ran.processor_seconds


def batch() -> Iterator[bool]:
    for subsystem, files_of in (("memory", with_additions), ("skills", with_patches)):
        rounds = ([approving(subsystem, files_of, n) for n in (1, 100, 1000)] for _ in range(RUNS))
        one, hundred, thousand = map(statistics.median, zip(*rounds, strict=True))
        figures = f"{one:.2f} s, {hundred:.2f} s, {thousand:.2f} s"
        is_linear = thousand - one <= MOST_GROWTH * (hundred - one)
        yield report(f"{subsystem} approve, 1, 100 and 1,000 writes", figures, is_linear)


def disk() -> Iterator[bool]:
    entries, writes, most = 415, 3500, 0.0
    with profile_of(memory_of(entries)) as home:
        versions = []
        for number in range(writes):
            versions.append((home / MEMORY).read_bytes())
            replace_entries(home, range(number, number + 1), entries)
            blocks = sum(path.stat().st_blocks for path in (home / "memtend").rglob("*"))
            most = max(most, blocks * 512 / 1e6)
        name = f"{writes:,} writes to {min(map(len, versions)):,} bytes or more"
        yield report(name, f"at most {most:.1f} MB on disk", most <= MOST_MEGABYTES)
        exact = 0
        for version in reversed(versions):
            undo(Hermes(home))
            exact += (home / MEMORY).read_bytes() == version
        yield report("undone to the byte", f"{exact:,}", exact == writes)


def report(name: str, figures: str, is_met: bool) -> bool:
    print(f"{name:<56}{figures}{'' if is_met else '  MISSED'}", flush=True)
    return is_met


def main() -> int:
    parts = {part.__name__: part for part in (history, batch, disk)}
    results = [is_met for name in sys.argv[1:] or parts for is_met in parts[name]()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
