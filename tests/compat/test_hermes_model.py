"""Real Hermes calls its own model for us. Its only provider is a script on loopback."""

import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_text_model
from memtend.models.chat import Reply
from tests import second_opinion
from tests.compat.scripted_agent import Agent, running
from tests.harness import RULE, SCRATCH
from tests.models.server import model_server

KEY = "dummy-of-the-owner"
# The settings, and .env.
PROVIDERS = {
    "custom": ("model: {provider: custom, default: own, base_url: 'URL/v1', api_key: KEY}", ""),
    "unnamed": ("model: {default: own, base_url: 'URL/v1', api_key: KEY}", ""),
    "listed": (
        "model: {provider: 'custom:lab', default: own}\n"
        "custom_providers: [{name: lab, base_url: 'URL/v1', key_env: LAB_KEY}]",
        "LAB_KEY=KEY",
    ),
    "arcee": (
        "model: {provider: arcee, default: own}",
        "ARCEEAI_API_KEY=KEY\nARCEE_BASE_URL=URL/v1",
    ),
    "anthropic": (
        "model: {provider: custom, default: own, base_url: 'URL', api_key: KEY,"
        " api_mode: anthropic_messages}",
        "",
    ),
    "anthropic by proxy": (
        "model: {provider: anthropic, default: own, base_url: 'URL/anthropic'}",
        "ANTHROPIC_API_KEY=KEY",
    ),
    "minimax": (
        "model: {provider: minimax, default: own}",
        "MINIMAX_API_KEY=KEY\nMINIMAX_BASE_URL=URL/anthropic",
    ),
}


@pytest.fixture
def provider(hermes_python, home, tmp_path, monkeypatch):
    """Gives the profile a provider. Nothing of this machine is left in the environment."""
    monkeypatch.delenv("MEMTEND_HERMES_PYTHON")
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def start(name, *answers):
        if "anthropic" in str(PROVIDERS[name]) and _lacks(hermes_python, "anthropic"):
            pytest.skip("needs Hermes's anthropic extra")
        url, requests = servers.enter_context(model_server(*answers))
        monkeypatch.setenv("TEST_PORTS", url.rpartition(":")[2])
        for file, text in zip(("config.yaml", ".env"), PROVIDERS[name], strict=True):
            text = text.replace("'URL", f"'{url}").replace("=URL", f"={url}")
            home.put(file, text.replace(" KEY", f" {KEY}").replace("=KEY", f"={KEY}") + "\n")
        return url, requests

    with ExitStack() as servers:
        yield start


def _lacks(python, module):
    code = f"import importlib.util as u; raise SystemExit(not u.find_spec({module!r}))"
    return subprocess.run([python, "-c", code], check=False).returncode != 0


@pytest.fixture
def on_path(provider, hermes_python, tmp_path):
    """As Hermes's installer leaves it: a shell wrapper."""
    launcher = tmp_path / "bin/hermes"
    launcher.write_text(f'#!/bin/sh\nexec "{Path(hermes_python).with_name("hermes")}" "$@"\n')
    launcher.chmod(0o755)


def own_model(home):
    return open_text_model("hermes", None, lambda: home.profile)


@pytest.mark.parametrize("name", PROVIDERS)
def test_any_provider_answers(provider, on_path, home, name):
    _, requests = provider(name, "Eins\nüber", "Zwei")
    model = own_model(home)
    assert model("Rules.", ["One?"], []) == Reply("Eins\nüber", (), 7, 3)
    (home.path / "config.yaml").unlink()  # a second start of Hermes would find no model
    assert model("Rules.", ["One?", Reply("Eins"), "Two?"], []).text == "Zwei"
    sent = json.loads(requests[1]["body"])
    assert (sent["model"], requests[1]["auth"].removeprefix("Bearer ")) == ("own", KEY)
    assert [message["role"] for message in sent["messages"]][-3:] == ["user", "assistant", "user"]
    assert "Rules." in requests[1]["body"]


@pytest.mark.parametrize("status", [401, 402])
def test_a_refusal_shows_no_key_and_no_other_provider_is_tried(
    provider, on_path, home, tmp_path, status
):
    provider("custom", status)
    home.put(".env", "OPENROUTER_API_KEY=dummy-for-something-else\n")
    with pytest.raises(MemtendError) as caught:
        own_model(home)("Rules.", ["One?"], [])
    assert caught.value.message == f"Hermes's model did not answer (HTTP {status})."
    assert not (tmp_path / "refused").exists()


def test_doctor_opens_the_model_without_calling_it(provider, on_path, home):
    def finding():
        return next(c for c in home.run("doctor").data["checks"] if c["name"] == "models")

    _, requests = provider("arcee", "unused")
    home.run("install", "hermes")
    assert finding()["message"] == "memtend.trim_model is hermes, and Hermes can open it."
    assert requests == []
    home.put(".env", "")
    (home.path / "auth.json").unlink(missing_ok=True)
    assert (finding()["status"], "no key or login" in finding()["message"]) == ("warning", True)


PORT = "The staging database listens on port 5433."
BACKUP = "The staging database is backed up every night."
MERGED = "The staging database listens on port 5433 and is backed up every night."


def author(request):
    """Merge two entries, or give the second opinion."""
    if second_opinion.is_asked_for(json.dumps(request)):
        said = request["messages"][-1]["content"]
        return second_opinion.answer(said if isinstance(said, str) else said[0]["text"])
    verdicts = [
        {"entries": ["MEMORY §1"], "verdict": "KEEP", "reason": "A rule."},
        {"entries": ["MEMORY §2", "MEMORY §3"], "verdict": "MERGE", "text": MERGED},
    ]
    return json.dumps({"verdicts": verdicts})


@pytest.fixture
def installed(provider, hermes_python, home):
    """A running Hermes that memtend could not find by itself."""

    def start(name, answer):
        url, requests = provider(name, answer)
        home.write(RULE, PORT, BACKUP, SCRATCH)
        home.run("config", "set", "memory.memory_char_limit", "160")
        assert home.run("install", "hermes").status == 0
        return agents.enter_context(running(Agent(), hermes_python, home, url)), requests

    with ExitStack() as agents:
        yield start


def digest_of(agent, home):
    [job] = agent("scheduler")["jobs"]
    assert (job["last_status"], job["last_error"]) == ("ok", None)
    [output] = home.path.glob(f"cron/output/{job['id']}/*.md")
    return output.read_text()


@pytest.mark.parametrize("name", ["arcee", "minimax"])
def test_the_weekly_job_proposes_with_it_and_the_chat_lands_a_merge(installed, home, name):
    agent, requests = installed(name, author)
    assert "Trim proposal" in digest_of(agent, home)
    proposal = home.run("trim", "show").data
    assert (proposal["model"], proposal["usage"]["calls"]) == ("hermes", len(requests))
    check = proposal["entries"][1]["check"]
    assert (check["outcome"], check["checkedBy"]) == ("faithful", ["rules", "model"])
    assert MERGED in " ".join(agent("chat", "/memtend proposal").split())
    agent("chat", "/memtend apply MEMORY §2 §3")
    assert home.entries() == [RULE, MERGED, SCRATCH]
    assert own_model(home)("Rules.", ["?"], []).text, "the job noted where Hermes is"


def test_the_weekly_job_falls_back_to_the_rules(installed, home):
    digest = digest_of(installed("arcee", 401)[0], home)
    assert "HTTP 401" in digest and "MEMORY §4" in digest
    assert KEY.encode() not in digest.encode() + home.ours()


def test_a_trim_from_the_chat_uses_it_unless_told_not_to(installed):
    agent, requests = installed("arcee", author)
    assert "MEMORY §4" in agent("chat", "/memtend trim rules")
    assert requests == []
    said = agent("chat", "/memtend trim")
    while "at work" in said:  # on a slow machine
        said = agent("chat", "/memtend proposal")
    assert MERGED in " ".join(said.split())


def test_the_chat_goes_on_while_the_model_works(installed, tmp_path):
    def slow(request):
        while not (tmp_path / "release").exists():
            time.sleep(0.02)
        return author(request)

    agent, _ = installed("arcee", slow)
    *waits, status, proposal = agent("slow_trim", str(tmp_path / "release"))
    assert all("at work" in wait for wait in waits)
    assert "will be sent here" in waits[0]
    assert "MEMORY" in status
    assert MERGED in " ".join(proposal.split())


def test_verify_gets_its_second_opinion_from_it(provider, on_path, home):
    provider("arcee", author)
    [check] = home.run("verify", f"{PORT} {BACKUP}", MERGED, "--model", "hermes").data["results"]
    assert (check["outcome"], check["checkedBy"]) == ("faithful", ["rules", "model"])
