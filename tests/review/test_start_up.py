import subprocess
import sys

import pytest


@pytest.mark.parametrize("module", ["status", "undo", "recall"])
def test_a_quick_command_does_not_import_the_rules(module):
    code = f"import sys, memtend.review.{module}; print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"memtend.trim.snapshot", "memtend.trim.diagnosis"}.isdisjoint(ran.stdout.split())
