"""With credentials in every store, none leaves by any command, route, tool, hook or model call."""

import io
import json
import socket
from functools import partial

import msgspec
import pytest

from benchmarks.drift_cases import serve, weather
from memtend.cli import ask
from memtend.cli.call import Call
from memtend.text.secrets.redactor import Redactor
from tests.exits import surfaces
from tests.exits.surfaces import Left
from tests.exits.world import ALL, IN_ENV, INDEXER, SECRETS, World, leak_in
from tests.models.server import model_server
from tests.web.panel import Panel


@pytest.fixture
def world(tmp_path, monkeypatch):
    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **named):
        assert host == "127.0.0.1", "a new option takes a host: give it a sample"
        return resolve(host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    monkeypatch.setattr("memtend.corpus.store.Corpus.indexer", INDEXER)
    monkeypatch.chdir(tmp_path)
    with (
        serve(weather()) as api,
        serve(lambda _: (200, "")) as webhook,
        model_server(surfaces.inquisitive_model) as (address, asked),
    ):
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        world = World(tmp_path, api, webhook.base)
        world.asked, world.webhook = asked, webhook
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", world.program("editor", 'cat "$1" >> "$0"'))
        yield world


@pytest.fixture
def no_servers(monkeypatch):
    """`serve` and `mcp` return at once. What they serve has tests of its own here."""
    monkeypatch.setattr("memtend.web.server.Server.serve_until_stopped", lambda _: None)
    monkeypatch.setattr("memtend.agent.mcp.server.serve", lambda _: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.fixture
def panel(world, monkeypatch):
    monkeypatch.delenv("MEMTEND_PANEL_TOKEN", raising=False)
    started = Panel(world.home.profile, world.repo.path)
    yield started
    started.stop()


def handed_over(world):
    """What models, hooks, the editor and the search command were given."""
    yield from (Left("model server", request["body"]) for request in world.asked)
    yield from (Left("webhook", request.body.decode()) for request in world.webhook.requests)
    for path in (path for path in world.outbox.rglob("*") if path.is_file()):
        yield Left(path.relative_to(world.outbox).parts[0], path.read_text())


def assert_no_leak(calls):
    leaks = {left.name: leak for left in calls if (leak := leak_in(left.text))}
    assert not leaks, json.dumps(leaks, indent=1)


def check(world, calls, never_working=()):
    """No leak, and each name has worked at least once: a refusal alone would show little."""
    calls = [*calls, *handed_over(world)]
    assert_no_leak(calls)
    worked = {left.name for left in calls if left.has_worked}
    idle = {
        left.name: left.text[:300] for left in calls if left.name not in {*worked, *never_working}
    }
    assert not idle, json.dumps(idle, indent=1)
    return worked


@pytest.mark.usefixtures("no_servers")
def test_every_command(world, monkeypatch):
    idle = ["bridge", "hook claude", "hook codex", "install openclaw", "models fetch"]
    reached = check(world, surfaces.commands(world, monkeypatch), idle)
    assert reached >= {"model server", "model", "recording", "editor", "search"}
    assert reached >= {"digest", "webhook", "governor"}
    tools = {
        tool["function"]["name"]
        for request in world.asked
        for tool in json.loads(request["body"]).get("tools", [])
    }
    assert tools >= {"exec", "fetch_docs"}  # a curator and a healer were at work


@pytest.mark.usefixtures("no_servers")
def test_every_command_of_the_python_api(world):
    calls = [*surfaces.python_api(world), *handed_over(world)]
    assert_no_leak(calls)
    assert {left.has_worked for left in calls} == {True, False}


def test_every_method_of_the_python_api(world):
    check(world, surfaces.python_methods(world))


def test_the_questions_on_a_terminal(world, monkeypatch):
    def choose(*options, **_):
        return next(option for option in ("edit", "skip", "yes") if option in options)

    monkeypatch.setattr(Call, "can_ask", True)
    monkeypatch.setattr(ask, "by_key", choose)
    monkeypatch.setattr(ask, "read_line", lambda prompt: "" if "New text" in prompt else "s")
    walked = world.run("review")
    monkeypatch.setattr(ask, "read_line", lambda _: "yes")
    asked = world.run("memory", "add", f"One more. {ALL}")
    assert "Approve this?" in walked.out and "Entry 1 of" in walked.out
    assert "Write this?" in asked.out
    check(world, [Left("terminal", ran.out + ran.err) for ran in (walked, asked)])


def test_every_route(world, panel):
    check(world, surfaces.routes(world, panel), ["POST /api/branch/restore"])


def test_the_routes_of_a_merge_that_waits(world, panel):
    replies = {"skills/merge": panel.post("skills/merge", name="deploy", into="edited")}
    which = {"kind": "tidy", "id": replies["skills/merge"].data["id"]}
    replies |= {route: panel.get(route) for route in ("inbox", "skills/tidyings")}
    replies |= {route: panel.get(route, **which) for route in ("change", "change/text")}
    replies["change/preview"] = panel.post("change/preview", **which, text="All is lost.")
    approved = panel.post("change/approve", **which, digest=replies["change"].data["digest"])
    replies["change/approve"] = approved
    replies["history/diff"] = panel.get("history/diff", event=approved.data["events"][0])
    check(world, [Left(route, reply.text, reply.status == 200) for route, reply in replies.items()])


def test_every_tool(world):
    check(world, surfaces.tools(world), ["weather"])


def test_every_request_and_chat_command_of_the_plugin(world, monkeypatch):
    check(world, surfaces.plugin(world, monkeypatch))


def test_a_value_from_env_as_the_name_in_a_rejected_write(world):
    world.must("skills", "reject", world.home.stage("skills", action="delete", name=IN_ENV))
    assert_no_leak(handed_over(world))


def test_each_credential_is_noticed_even_in_part():
    assert all(leak_in(f"a {secret[2:9].upper()}…") for secret in SECRETS)


def test_an_exit_that_is_switched_off_is_caught(world, panel, no_servers, monkeypatch):
    def model_calls():
        for words in surfaces.command_lines(world, "curate run"):
            world.run("curate", "run", *words)
            world.reset()
            yield from handed_over(world)

    def is_caught(exit_, stand_in, calls):
        with monkeypatch.context() as patch:
            patch.setattr(f"memtend.{exit_}", stand_in)
            caught = any(leak_in(left.text) for left in calls(patch))
        world.reset()
        return caught

    def unknowing(_):
        return Redactor()

    def unredacted(result, _):
        return msgspec.to_builtins(result.data)

    commands, redactor = partial(surfaces.commands, world), "client.Client.redactor"
    assert is_caught("cli.page._redacted", lambda spans, _: spans, commands)
    assert is_caught("cli.output.data_of", unredacted, commands)
    assert is_caught("cli.output.data_of", unredacted, lambda _: surfaces.python_api(world))
    assert is_caught(redactor, unknowing, lambda _: surfaces.python_methods(world))
    assert is_caught(redactor, unknowing, lambda _: surfaces.routes(world, panel))
    assert is_caught(redactor, unknowing, lambda _: surfaces.tools(world))
    assert is_caught(redactor, unknowing, partial(surfaces.plugin, world))
    assert is_caught("models.spec.redacting", lambda model, _: model, lambda _: model_calls())
