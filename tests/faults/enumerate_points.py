"""Interrupt one command at its first change on disk, then its second, until it runs through.

This runs with interrupt.c preloaded. Every step is a forked child, so the imports are paid once.
"""

import errno
import json
import mmap
import os
import pkgutil
import shutil
import struct
import sys
import traceback
from importlib import import_module
from itertools import count
from pathlib import Path

import memtend
from tests.faults.scenarios import SCENARIOS

ERRORS = {"kill": 0, "full disk": errno.ENOSPC, "permission": errno.EACCES}
HEAVY = ("memtend.models.", "memtend.judge.by_models", "memtend.agent", "memtend.web", "memtend.__")


def in_child(work):
    """What it returns, or None if it was killed."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os.setsid()
        try:
            answer = work()
        except BaseException:
            answer = {"fault": traceback.format_exc(limit=-4)}
        os.write(writing, json.dumps(answer).encode())
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return json.loads(answer) if answer else None


def main(name, how):
    for module in pkgutil.walk_packages(memtend.__path__, "memtend."):
        if not module.name.startswith(HEAVY):
            import_module(module.name)
    sys.modules["memtend.corpus.folder_lock"]._GIT_QUIET_SECONDS = 0
    with open(os.environ["FAULT_CONTROL"], "r+b") as file:
        control = mmap.mmap(file.fileno(), 0)
    root = Path(os.environ["FAULT_ROOT"])
    scenario, pristine = SCENARIOS[name](root), root.with_name("pristine")
    assert in_child(scenario.prepare) is None
    old = in_child(scenario.recover)
    shutil.copytree(root, pristine)
    new = in_child(lambda: scenario.run() and scenario.recover())
    assert isinstance(old, str), old
    assert isinstance(new, str), new
    assert old != new

    def interrupted():
        ran = scenario.run()
        return {"status": ran.status, "out": ran.out}

    def check(outcome):
        assert "fault" not in outcome, outcome["fault"]
        state = scenario.recover()
        allowed = {0: [new], 1: [old]}.get(outcome.get("status"), [old, new])
        assert state in allowed, (
            outcome,
            "new" if state == new else "old" if state == old else state,
        )
        if state == old:
            again = scenario.again()
            assert (again.status, scenario.recover()) == (0, new), again.out
        return {"is_new": state == new}

    results = []
    for point in count(1):
        shutil.rmtree(root)
        shutil.copytree(pristine, root)
        struct.pack_into("iii", control, 0, 0, point, ERRORS[how])
        outcome = in_child(interrupted) or {}
        reached = struct.unpack_from("i", control)[0] >= point
        struct.pack_into("iii", control, 0, 0, 0, 0)
        if not reached:
            break
        results.append(in_child(lambda outcome=outcome: check(outcome)))
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
