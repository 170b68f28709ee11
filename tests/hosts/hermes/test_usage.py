import json
from pathlib import Path

import pytest

from memtend.hosts.hermes.library import UsageJson


@pytest.mark.parametrize(
    "value", [1e22, "第\n", {}, [], [{"b": None}], float("nan"), "\udce9"], ids=range(7)
)
def test_the_usage_file_is_laid_out_as_hermes_lays_it_out(value):
    usage = {"b": {"z": value, "a": 1}, "a": {}}
    theirs = json.dumps(usage, indent=2, sort_keys=True, ensure_ascii=False)
    assert UsageJson(Path()).encode(usage) == theirs.encode(errors="backslashreplace")
