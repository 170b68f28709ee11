import pytest

from tests.hosts.claude.folders import Folders


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path / "user/.claude", tmp_path / "my prøject")
