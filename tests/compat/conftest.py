import json
import os
import subprocess
import textwrap

import pytest

_PRELUDE = """
import json, sys
from tools.memory_tool import load_on_disk_store, memory_tool
given = json.load(sys.stdin)
def memory(action=None, target="memory", **arguments):
    return json.loads(memory_tool(action, target, store=load_on_disk_store(), **arguments))
"""


@pytest.fixture
def hermes():
    """Run code in the real Hermes, on a profile. It reads `given` and sets `result`."""
    python = os.environ.get("HERMES_PYTHON")
    if not python:
        (pytest.fail if os.environ.get("MEMTEND_REQUIRE_HERMES") else pytest.skip)(
            "needs real Hermes: run `make test-hermes`"
        )

    def run(home, code, given=None):
        script = f"{_PRELUDE}\n{textwrap.dedent(code)}\nprint(json.dumps(result))"
        done = subprocess.run(
            [python, "-c", script],
            input=json.dumps(given),
            env={**os.environ, "HERMES_HOME": str(home.path)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run
