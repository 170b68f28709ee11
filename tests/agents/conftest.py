import pytest

from tests.agents.claude_oracle import Claude


@pytest.fixture
def claude(tmp_path):
    return Claude(tmp_path)
