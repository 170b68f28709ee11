import sys
from pathlib import Path

import pytest

from memtend.models.local.installed import models_folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's folders")


@pytest.mark.parametrize(
    ("data_home", "base"), [("", "/home/ann/.local/share"), ("/data", "/data"), ("data", "data")]
)
def test_models_are_looked_for_in_the_data_folder(monkeypatch, data_home, base):
    monkeypatch.delenv("MEMTEND_MODELS")
    monkeypatch.setenv("HOME", "/home/ann")
    monkeypatch.setenv("XDG_DATA_HOME", data_home)
    assert models_folder() == Path(base, "memtend/models")
