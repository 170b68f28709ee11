import json
import os
import subprocess
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

_PRELUDE = """
import json, sys
from tools.memory_tool import load_on_disk_store, memory_tool
given = json.load(sys.stdin)
def memory(action=None, target="memory", **arguments):
    return json.loads(memory_tool(action, target, store=load_on_disk_store(), **arguments))
"""

# Each of these is pytest's own, or was given a harmless value by tests/conftest.py.
_KEPT = {
    "HOME",
    "AWS_EC2_METADATA_DISABLED",
    "MEMTEND_DEBUG",
    "MEMTEND_HERMES_PYTHON",
    "MEMTEND_MODELS",
    "PYTEST_CURRENT_TEST",
}


@pytest.fixture
def hermes_python(monkeypatch, tmp_path):
    """Whatever a test starts from here on inherits a bare environment, and no network.

    A process may talk to the loopback ports that its TEST_PORTS names.
    """
    python = os.environ.get("HERMES_PYTHON")
    if not python:
        give_up = pytest.fail if os.environ.get("MEMTEND_REQUIRE_HERMES") else pytest.skip
        give_up("needs real Hermes: run `make test-hermes`")
    for name in os.environ.keys() - _KEPT:
        monkeypatch.delenv(name)
    for name, value in {
        "PATH": os.defpath,
        "PYTHONPATH": str(Path(__file__).with_name("offline")),
        "TEST_PORTS": "",
        "TEST_REFUSED": str(tmp_path / "refused"),
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        "TIRITH_ENABLED": "false",
    }.items():
        monkeypatch.setenv(name, value)
    return python


@pytest.fixture
def is_newer(hermes_python):
    """Whether it takes skill batches, and with them patches and pins in memory."""
    return any(Path(hermes_python).parents[1].glob("lib/*/*/tools/skill_manager_batch.py"))


@pytest.fixture
def hermes(hermes_python):
    """Run code in the real Hermes, on a profile. It reads `given` and sets `result`."""

    def run(home, code, given=None):
        script = f"{_PRELUDE}\n{textwrap.dedent(code)}\nprint(json.dumps(result))"
        done = subprocess.run(
            [hermes_python, "-c", script],
            input=json.dumps(given),
            env={**os.environ, "HERMES_HOME": str(home.path)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture
def peer(hermes_python):
    """Start a real Hermes on a profile, and call the functions of peer.py in it."""
    with ExitStack() as running:

        def start(home):
            process = subprocess.Popen(
                [hermes_python, Path(__file__).with_name("peer.py")],
                env={**os.environ, "HERMES_HOME": str(home.path)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            running.enter_context(process)

            def call(*request):
                print(json.dumps(request), file=process.stdin, flush=True)
                return json.loads(process.stdout.readline())

            return call

        yield start
