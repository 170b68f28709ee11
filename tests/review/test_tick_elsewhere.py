"""The tick, for the agents that have projects."""

import shlex

import pytest

from tests.harness import memtend
from tests.setups import put, set_up


@pytest.mark.parametrize("agent", ["claude", "openclaw", "codex"])
def test_the_digest_tells_of_a_dropped_rule_once_with_commands_that_work_anywhere(
    agent, monkeypatch
):
    setup = set_up(agent)
    monkeypatch.chdir(setup.project)
    first = memtend("--agent", agent, "--json", "tick").data
    put(setup.instructions, "# Shop\n\n- The wiki is at wiki.example.\n")

    digest = memtend("--agent", agent, "--json", "tick").data["digest"]

    assert [job for job in first["jobs"] if job["outcome"] == "failed"] == []
    assert "dropped 1 entry, including a rule" in digest and "Friday" not in digest
    assert f"Run: memtend {shlex.join(setup.flags)} review" in digest
    assert memtend("--agent", agent, "--json", "tick").data["digest"] is None


def test_the_digest_tells_of_a_rule_that_is_cut():
    setup = set_up("openclaw")
    put(setup.project / "TOOLS.md", "- Never restart the router before nine.\n")

    assert "OpenClaw never sees a rule of TOOLS.md" in setup.run("tick").data["digest"]
