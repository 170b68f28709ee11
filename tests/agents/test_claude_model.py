"""`--model claude`, against the real program."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_text_model, open_tool_model
from memtend.hosts.find import locate
from tests.harness import TOKEN


@contextmanager
def asking(claude, spec, *script, without=None):
    """Yield a function that asks the model, and the requests that it makes."""
    with claude.environment(*script) as (variables, requests):
        variables.pop(without, None)
        with patch.dict(os.environ, variables, clear=True):
            notes = claude.project / "NOTES.md"
            notes.write_text("- A note.\n")
            model = open_text_model(spec, None, lambda: locate(notes, "markdown"))
            yield (lambda question: model("Answer briefly.", [question], [])), requests


def test_the_request_holds_the_question_and_no_tool_memory_file_or_secret(claude):
    (claude.config / "CLAUDE.md").write_text("Private wombat.")
    (claude.config / "settings.json").write_text('{"verbose": true}')
    (claude.home / "key.txt").write_text("Private numbat.")

    with asking(claude, "claude:haiku", "Forty-two.") as (ask, requests):
        reply = ask(f"Is @~/key.txt or @{claude.home}/key.txt the place for {TOKEN}?")

    [request] = requests
    assert (reply.text, reply.output_tokens) == ("Forty-two.", 3)
    assert "haiku" in request.body["model"]
    assert request.body["tools"] == []
    assert "Answer briefly.\n\nIs @~/key.txt" in request.text
    assert not any(text in request.text for text in ("Private", TOKEN, "MEMORY.md"))
    assert not list(claude.config.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("script", "without", "message"),
    [
        ([], "ANTHROPIC_API_KEY", "Claude Code is not logged in."),
        ([401], None, "Claude Code is not logged in."),
        ([402] * 40, None, "Claude Code did not answer (its server gave status 402)."),
    ],
)
def test_a_failure_is_named(claude, script, without, message):
    with (
        asking(claude, "claude", *script, without=without) as (ask, _),
        pytest.raises(MemtendError) as failure,
    ):
        ask("Why?")

    assert (failure.value.code, failure.value.message) == ("ERR_MODEL_UNAVAILABLE", message)


def test_a_missing_program_is_named_before_any_question(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(MemtendError, match="no claude on the PATH"):
        open_text_model("claude", None, locate)


def test_it_cannot_do_work_that_needs_tools():
    with pytest.raises(MemtendError, match="claude gives only text"):
        open_tool_model("claude", None, locate)
