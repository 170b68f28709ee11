"""Every conversation gives the model its own turns back, and says when it has grown too long."""

import json

import pytest

from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_tool_model
from memtend.models.chat import Tool, ToolResult
from tests.corpus.repo import REF, record
from tests.curate.garden import finish, op, propose
from tests.harness import DETAIL
from tests.models.reasoners import REASONERS, agents_server, reasoner
from tests.models.server import WRAPPERS, Raw

TOOLS = [Tool("look", "Look.", {"type": "object", "properties": {}})]
STATUS = ("status", {})
EACH_KIND = ["deepseek", "gemini", "claude", "bedrock"]


def own_model(home):
    return open_tool_model("hermes", None, lambda: home.profile)


@pytest.mark.parametrize("name", REASONERS)
def test_a_curator_before_and_after_a_resume(home, repo, name):
    repo.commit({"areas/a.html": record("Mind the relay.")})
    label = propose(op("label", "areas/a.html", entity="place:shed"))
    with reasoner(home, name, STATUS, label, 401):
        stopped = repo.curate("--home", home.path, model="hermes")
    assert stopped.data["stoppedBy"] == "modelError"
    with reasoner(home, name, STATUS, STATUS, finish()):
        resumed = repo.curate("--home", home.path, "--resume", model="hermes")
    assert (resumed.data["outcome"], resumed.data["ops"]["label"]) == ("committed", 1)


@pytest.mark.parametrize("name", EACH_KIND)
def test_a_fold(home, repo, name):
    twin = record("Mind the relay.", "It is in the shed.")
    repo.commit({"areas/a.html": twin, "areas/b.html": record("Mind the relay.")})
    with reasoner(home, name, STATUS, STATUS, finish()):
        ran = repo.run("curate", "collapse", "--ref", REF, "--home", home.path, "--model", "hermes")
    assert [fold["steps"] for fold in ran.data["clusters"]] == [3]


@pytest.mark.parametrize("name", EACH_KIND)
def test_a_heal(home, name):
    home.skill("deploy", "Run make image.")
    home.run("skills", "report", "deploy", "--error", "no such target")
    load = ("skill_load", {"name": "deploy"})
    with reasoner(home, name, load, load, "It is beyond me."):
        ran = home.run("skills", "heal", "deploy", "--model", "hermes")
    assert "It is beyond me." in ran.out


@pytest.mark.parametrize("name", REASONERS)
def test_a_trims_second_turn(home, name):
    keep = json.dumps({"entries": ["MEMORY §1"], "verdict": "KEEP", "reason": "Needed."})
    with reasoner(home, name, "I forget the form. ", keep):
        proposal = home.write(DETAIL).propose("--model", "hermes")
    assert proposal["entries"][0]["decidedBy"] == "model"


def test_broken_arguments_are_mended_and_keep_their_signature(home):
    body, _ = REASONERS["gemini"][0](("look", '{"a": ['), 0)
    with agents_server(home, "gemini", Raw(body)) as requests:
        model = own_model(home)
        reply = model("Rules.", ["Go."], TOOLS)
        model("Rules.", ["Go.", reply, ToolResult(reply.calls[0], "{}")], TOOLS)
    [call] = json.loads(requests[1]["body"])["messages"][2]["tool_calls"]
    assert (call["function"]["arguments"], "extra_content" in call) == ("{}", True)


def test_a_turn_that_was_cut_while_thinking_is_not_sent_back_empty(home):
    body, _ = REASONERS["deepseek"][0]("", 1)
    with agents_server(home, "deepseek", Raw(body)) as requests:
        model = own_model(home)
        model("Rules.", ["Go.", model("Rules.", ["Go."], TOOLS), "Go on."], TOOLS)
    turn = json.loads(requests[1]["body"])["messages"][2]
    assert (turn["content"], turn["reasoning_content"]) == ("(empty)", " Let me see.\n")


def refusal(text, status=400, **fields):
    return Raw({"error": {"message": f"{text} dummy-key", **fields}}, status)


def invalid(text):
    return Raw({"message": f"{text} dummy-key"}, 400, {"x-amzn-ErrorType": "ValidationException"})


FULL = "model_context_window_exceeded"


@pytest.mark.parametrize("tools", [TOOLS, []])
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("deepseek", refusal("No.", code="context_length_exceeded")),
        ("deepseek", refusal("This model's maximum context length is 65536 tokens.")),
        ("tags", refusal("the request exceeds the available context size")),
        ("tags", refusal("Too large.", 413)),
        ("gemini", Raw([refusal("The input token count (9) exceeds the maximum (8).").body], 400)),
        ("claude", refusal("prompt is too long: 9 tokens > 8", type="invalid_request_error")),
        ("claude", Raw(WRAPPERS["messages"]("") | {"stop_reason": FULL})),
        ("minimax", refusal("invalid params, context window exceeds limit")),
        ("bedrock", invalid("Input is too long for requested model.")),
        ("bedrock", Raw(WRAPPERS["converse"]("") | {"stopReason": FULL})),
    ],
)
def test_an_overflow_says_so_in_our_own_words(home, name, answer, tools):
    with agents_server(home, name, answer), pytest.raises(MemtendError) as caught:
        own_model(home)("Rules.", ["Go."], tools)
    said = " ".join([caught.value.message, *caught.value.suggestions])
    assert "overflowed the context window" in said
    assert "--model" in said
    assert "dummy-key" not in said


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("deepseek", refusal("Too many tokens per minute.", 429)),
        ("claude", refusal("tools.0: bad name", type="invalid_request_error")),
        ("bedrock", invalid("The model identifier is invalid.")),
    ],
)
def test_another_refusal_is_no_overflow(home, name, answer):
    with agents_server(home, name, answer), pytest.raises(MemtendError) as caught:
        own_model(home)("Rules.", ["Go."], TOOLS)
    assert caught.value.message.endswith(f"did not answer (HTTP {answer.status}).")
