import pytest

from tests.agent.hooks.gated import Gated


@pytest.fixture
def gated(tmp_path):
    return Gated(tmp_path)
