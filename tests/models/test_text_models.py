import fcntl
import json
import shlex
import sys

import pytest

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_text_model
from memtend.hosts.hermes.host import locate
from memtend.models.chat import ANSWER_TOKENS, Reply
from tests.models.server import model_server

LONG = "é" * 200_000


def opened(spec):
    return open_text_model(spec, None, locate)


def python(code, *arguments):
    return opened("command:" + shlex.join([sys.executable, "-c", code, *map(str, arguments)]))


def test_a_command_gets_the_whole_conversation_as_one_prompt():
    cat = opened("command:cat")
    assert cat("Rules.", [LONG], []).text == f"Rules.\n\n{LONG}"
    assert cat("Rules.", ["One?", Reply("1"), "Two?"], []).text == (
        "Rules.\n\n## The user\n\nOne?\n\n## Your earlier answer\n\n1\n\n## The user\n\nTwo?"
    )


def test_no_shell_reads_a_command_and_it_need_not_read_the_prompt():
    assert opened("command:echo '$HOME  a' | wc *")("", [LONG], []).text == "$HOME  a | wc *"


@pytest.mark.parametrize("line", ["", " ", "cat 'sk-dummy", "no-such sk-dummy", "KEY=sk-dummy cat"])
def test_a_command_that_cannot_run_is_a_wrong_call(line):
    with pytest.raises(MemtendError) as caught:
        opened(f"command:{line}")
    assert caught.value.code == "ERR_INVALID_FLAG"
    assert "sk-dummy" not in caught.value.message


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("print('sk-dummy'); raise SystemExit('sk-dummy')", "status 1"),
        ("print()", "printed nothing"),
        ("while True: print('sk-dummy' * 999)", "printed over"),
    ],
)
def test_a_failing_command_is_not_quoted(code, cause):
    with pytest.raises(MemtendError, match=cause) as caught:
        python(code)("", ["?"], [])
    assert caught.value.code == "ERR_MODEL_UNAVAILABLE"
    assert "sk-dummy" not in caught.value.message


LEAVES_A_CHILD = """
import fcntl, os, sys, time
lock = open(sys.argv[1], "w")
fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork() == 0 or sys.argv[2] == "hangs":
    time.sleep(3600)
print("done")
"""


@pytest.mark.parametrize("ending", ["hangs", "exits"])
def test_what_a_command_started_ends_with_it(tmp_path, monkeypatch, ending):
    model = python(LEAVES_A_CHILD, tmp_path / "lock", ending)
    if ending == "hangs":
        monkeypatch.setattr(limits, "MODEL_SECONDS", 1)
        with pytest.raises(MemtendError, match="took over 1 seconds"):
            model("", [LONG], [])
    else:
        assert model("", [LONG], []).text == "done"
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # waits for as long as the child lives


def test_work_that_needs_tools_refuses_a_command(home):
    ran = home.run("skills", "heal", "--model", "command:cat")
    assert (ran.status, "calls tools" in ran.envelope["error"]) == (2, True)


@pytest.mark.parametrize("spec", ["openai:m", "proxy:m", "bedrock:amazon.nova-lite-v1:0"])
def test_a_server_is_offered_no_tools_and_is_asked_for_room_unless_it_refuses(monkeypatch, spec):
    with model_server(LONG, 400, "short") as (url, requests):
        for name in ("OPENAI_BASE_URL", "MEMHTML_LLM_BASE_URL", "AWS_ENDPOINT_URL"):
            monkeypatch.setenv(name, url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        model = opened(spec)
        assert model("Rules.", ["One?"], []) == Reply(LONG, (), 7, 3)
        assert model("Rules.", ["One?", Reply("1"), "Two?"], []).text == "short"
    assert [str(ANSWER_TOKENS) in request["body"] for request in requests] == [True, True, False]
    assert not {"tools", "tool_choice", "toolConfig"} & json.loads(requests[0]["body"]).keys()
