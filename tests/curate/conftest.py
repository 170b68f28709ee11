import json

import pytest

from memtend.models.chat import Reply, ToolCall, ToolResult
from tests.curate.garden import FILES


@pytest.fixture
def garden(repo):
    return repo.commit(FILES)


@pytest.fixture
def play(repo, monkeypatch):
    """Curate with a model that makes these calls. Gives the run, and each tool's answer."""

    def run(*calls, flags=(), **options):
        seen = []

        def model(instructions, turns, tools):
            seen[:] = [json.loads(turn.content) for turn in turns if isinstance(turn, ToolResult)]
            run.instructions, run.opening = instructions, turns[0]
            if len(seen) == len(calls):
                return Reply("Done")
            name, arguments = calls[len(seen)]
            return Reply(calls=(ToolCall("1", name, json.dumps(arguments)),))

        with monkeypatch.context() as patch:
            patch.setattr("memtend.curate.run.open_curator", lambda *_: model)
            return repo.curate(*flags, **options), seen

    return run
