import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.enumerate_points import ERRORS
from tests.faults.scenarios import SCENARIOS

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def interrupter(tmp_path_factory):
    library = tmp_path_factory.mktemp("preload") / "interrupt.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, HERE / "interrupt.c", "-ldl"], check=True
    )
    return library


@pytest.mark.skipif(sys.platform != "linux", reason="needs LD_PRELOAD and /proc")
@pytest.mark.parametrize("how", ERRORS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_each_store_is_wholly_old_or_wholly_new(name, how, interrupter, tmp_path, capsys):
    (control := tmp_path / "control").write_bytes(bytes(12))
    environment = os.environ | {
        "LD_PRELOAD": str(interrupter),
        "FAULT_CONTROL": str(control),
        "FAULT_ROOT": str(tmp_path.resolve() / "stores"),
        # One command is enough to try the search index, which is a cache, at each of its points.
        "FAULT_PASS_OVER": "" if name == "merge" else "/search.v",
    }
    command = [sys.executable, "-m", "tests.faults.enumerate_points", name, how]
    results = json.loads(subprocess.check_output(command, env=environment, cwd=HERE.parent.parent))
    faults = [f"At point {n}: {r['fault']}" for n, r in enumerate(results, 1) if "fault" in r]
    assert not faults, f"{len(faults)} of {len(results)} points\n" + "\n".join(faults)
    new = sum(result["is_new"] for result in results)
    assert 0 < new < len(results)
    with capsys.disabled():
        print(
            f"\n{name}, {how}: {len(results)} points, {len(results) - new} old, {new} new",
            file=sys.stderr,
        )
