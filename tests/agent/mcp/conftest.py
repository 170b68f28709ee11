import json

import pytest

from benchmarks.drift_cases import KEY, serve, weather
from memtend.agent.mcp.toolbox import Toolbox, parse_grant
from memtend.core import clock, limits
from tests.harness import TODAY


class Agent:
    """The tools without the wire, which test_wire.py covers."""

    def __init__(self, home, tools="all", repo=None):
        skew = clock.parse_time(TODAY) - clock.now()
        self.toolbox = Toolbox(home and home.path, repo, parse_grant(tools), skew)

    def tools(self):
        return {tool.name: tool for tool in self.toolbox.listing()}

    def __call__(self, tool, /, **arguments):
        return self._answer(tool, arguments, is_error=False)

    def refused(self, tool, /, **arguments):
        error = self._answer(tool, arguments, is_error=True)
        assert error["suggestions"]
        return error

    def _answer(self, tool, arguments, is_error):
        answer = self.toolbox.call(tool, arguments)
        assert answer.is_error == is_error, answer.text
        assert len(answer.text) <= limits.TOOL_REPLY_CHARS
        return json.loads(answer.text)


@pytest.fixture
def connect():
    return Agent


@pytest.fixture
def agent(home):
    return Agent(home)


@pytest.fixture
def api(home):
    with serve(weather()) as server:
        home.put(".env", f"WEATHER_KEY={KEY}\n")
        home.run("config", "set", "skills.allowed_hosts", server.base)
        yield server
