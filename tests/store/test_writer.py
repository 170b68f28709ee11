"""Fail or kill an apply at each of its steps on disk."""

import errno
import fcntl
import os
import shutil
import subprocess
from itertools import count

import pytest

from tests.harness import DETAIL, FACT, HISTORY, RULE, SCRATCH, TOKEN, Home

WORDS = "MEMORY 2 3 4, USER 1"


@pytest.fixture
def fresh(home, tmp_path):
    home.write(RULE, HISTORY, DETAIL, f"token {TOKEN}").write(SCRATCH, FACT, store="USER")
    home.ceiling(250).propose()
    numbers = count()
    return lambda: Home(shutil.copytree(home.path, tmp_path / f"copy{next(numbers)}"))


def interrupted(home, step, how):
    """Apply in a child that `how` interrupts at that step. False if there are not so many."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != 0
    steps = count()

    def guarded(call):
        def guard(*arguments, **keywords):
            if next(steps) == step:
                how()
            return call(*arguments, **keywords)

        return guard

    try:
        os.fsync, os.replace, os.unlink = map(guarded, (lambda _: None, os.replace, os.unlink))
        home.apply(WORDS)
    finally:
        os._exit(next(steps) > step)


def die():
    os._exit(1)


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("how", [die, disk_full])
def test_every_interruption_leaves_all_old_or_all_new(fresh, how):
    done = fresh()
    old = done.theirs()
    assert done.apply(WORDS).status == 0
    outcomes = set()
    for step in count():
        home = fresh()
        if not interrupted(home, step, how):
            break
        events = home.run("log", "--verify").data["events"]
        assert (len(events), home.theirs()) in [(0, old), (2, done.theirs())], step
        assert not events or TOKEN.encode() not in home.ours(), step
        outcomes.add(len(events))
    assert outcomes == {0, 2}


def test_what_the_agent_wrote_after_a_crash_is_never_rolled_back(fresh):
    for step in count():
        home = fresh()
        if not interrupted(home, step, die):
            break
        home.write(*home.entries(), "Written after the crash.")
        targets = {event["target"] for event in home.run("log", "--verify").data["events"]}
        assert home.entries()[-1] == "Written after the crash."
        assert ("MEMORY" in targets) == (HISTORY not in home.entries()), step
        assert ("MEMORY" in targets) == (home.path / "notes/archive-layout.md").exists(), step
        assert ("USER" in targets) == (SCRATCH not in home.entries("USER")), step


def test_apply_waits_for_hermess_lock_and_reads_what_was_written_under_it(home):
    home.write(HISTORY).propose()
    with home.file().with_suffix(".md.lock").open("a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = subprocess.Popen(home.command("trim", "apply", "1"), stdout=subprocess.DEVNULL)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.5)
        home.write(HISTORY, RULE)
    assert (process.wait(), home.entries()) == (0, [RULE])


def test_racing_applies_each_land_once(home):
    home.write(
        RULE, *(f"Yesterday I fixed the {part} spec." for part in ("cart", "mail", "auth"))
    ).propose()
    racers = [
        subprocess.Popen(home.command("trim", "apply", number, "--json"), stdout=subprocess.DEVNULL)
        for number in "234234"
    ]
    assert sorted(racer.wait() for racer in racers) == [0, 0, 0, 1, 1, 1]
    assert (home.entries(), len(home.run("log", "--verify").data["events"])) == ([RULE], 3)
