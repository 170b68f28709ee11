"""Whose failure a tool call is. The commands are really run, against servers on loopback."""

import shlex

import pytest
from heal_plain import lacks_a_program, plugin, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_cases import COUNTS, CURL, DOES_NOT_COUNT, WELL, Case

URL = "https://api.example/v1/weather?q=Oslo"
SKILL = 'curl "https://api.example/v1/weather?q=CITY"\n\nOr `curl wttr.example/London`.\n`git diff`'


@pytest.mark.parametrize("name", COUNTS | DOES_NOT_COUNT)
def test_only_what_comes_from_the_skill_counts(tmp_path, name):
    case = (COUNTS | DOES_NOT_COUNT)[name]
    if lacks_a_program(case):
        pytest.skip("needs the program that it runs")
    with scene(tmp_path, case) as here:
        assert here.is_counted() == (name in COUNTS)


def verdict(folder, tool, args, result):
    (folder / "SKILL.md").write_bytes(b"\xef\xbb\xbf" + SKILL.replace("\n", "\r\n").encode())
    outcomes = plugin("outcomes")
    steps = outcomes.outcomes(tool, args, result)
    step = plugin("attribution").step_of(folder, steps, outcomes.source_of(args))
    return step and ("failed" if "error" in step else "worked")


def shell(command, output, code, **more):
    return "terminal", {"command": command}, {"output": output, "exit_code": code, **more}


def page(**fields):
    return "web_extract", {"urls": [URL]}, {"results": [{"url": URL, **fields}]}


TRACEBACK = f"Traceback:\nrequests.exceptions.HTTPError: 410 Client Error: Gone for url: {URL}"
CODE = {"code": 'ROOT = "https://api.example/v1"\nrequests.get(ROOT + "/weather")'}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (shell(f"curl -sf {URL}", "", 22, exit_code_meaning="HTTP error"), "failed"),
        (shell(f"curl -s {URL}", "", 6, exit_code_meaning="Could not resolve host"), "failed"),
        (shell("git diff", "+a", 1, exit_code_meaning="Often normal"), None),
        (shell(f"curl -f {URL}", "", 130), None),
        (shell(f"curl -f {URL}", "", -1, status="blocked"), None),
        (shell(f"http --check-status {URL}", "http: warning: HTTP 410 Gone", 4), "failed"),
        (shell("curl -f wttr.example/Paris", "", 22), "failed"),
        (shell(f"curl -f {URL} https://other.example/", "", 22), None),
        (shell(f"curl -sf {URL} | jq .temp", "", 0), None),
        (shell(f"curl -s {URL} | jq .temp", "null", 0), None),
        (shell(f"curl -s {URL} | jq .temp", "4", 0), "worked"),
        (("execute_code", CODE, {"status": "error", "output": "", "error": TRACEBACK}), "failed"),
        (("execute_code", CODE, {"status": "error", "error": "NameError: requests"}), None),
        (("execute_code", CODE, {"status": "success", "output": "4"}), "worked"),
        (page(error="Request failed with HTTP 404"), "failed"),
        (page(error="The provider's key is not set"), None),
        (page(content="Sunny. See RFC 9110 on 404 Not Found."), "worked"),
        (("browser_navigate", {"url": URL}, {"title": "410 Gone"}), "failed"),
    ],
)
def test_results_in_the_shapes_that_hermes_gives(tmp_path, call, expected):
    assert verdict(tmp_path, *call) == expected


def test_a_good_call_names_the_place_that_failed(tmp_path):
    with scene(tmp_path, Case(CURL, "curl -s BASE/v1/weather")) as here:
        failed = here.step()
        here.api.behaviour = lambda _: WELL
        assert here.step() == {"places": failed["places"]}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab $'\"\\;|&<>#(`\n", min_size=1).filter(lambda word: "\\\n" not in word)))
def test_quoted_words_are_read_back(words):
    [command] = plugin("shell").commands(shlex.join(["run", *words]))
    assert command.words == ["run", *words]


PIECES = [*"'\"\\\n {}<>$|", "curl ", "-w ", "%{http_code}", URL, "<<E", "HTTP/1.1 404", "A=", "$A"]
NOISE = st.lists(st.sampled_from(PIECES)).map("".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(NOISE, NOISE, st.sampled_from([0, 1, 22]))
def test_at_most_one_step_of_any_command_line_is_blamed(command, output, code):
    steps = plugin("outcomes").outcomes(*shell(command, output, code))
    assert sum(step.error is not None for step in steps) <= 1
