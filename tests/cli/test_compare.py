import json
import subprocess
import sys

import pytest

from tests.harness import TOKEN, memtend

LINES = [
    json.dumps({"a": "Port 5432 is open.", "b": "port 5432 is open", "label": "same"}),
    json.dumps({"a": "端口是5432", "b": "端口是6432"}, ensure_ascii=False),
]


def test_two_statements_need_no_profile():
    words = ("compare", "The port is 5432.", "The port is 6432.")
    data = memtend(*words, "--json").data
    assert data["judge"] == "rules"
    assert data["results"] == [{"relation": "conflict", "confidence": 0.9, "lost": ["5432"]}]
    assert "B lacks: 5432\nJudged by rules." in memtend(*words).out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_pairs(tmp_path, encoding):
    (file := tmp_path / "pairs").write_bytes("\r\n \r\n".join(["", *LINES, ""]).encode(encoding))
    results = memtend("compare", "--pairs", file, "--json").data["results"]
    assert [result["relation"] for result in results] == ["same", "conflict"]


def test_pairs_from_a_pipe():
    command = [sys.executable, "-m", "memtend", "compare", "--pairs", "/dev/stdin"]
    assert subprocess.check_output(command, input=LINES[0], text=True).startswith("same")


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"a": "x"}', '{"a": 1, "b": "x"}', "[" * 100_000], ids=len
)
def test_a_bad_line_is_named(tmp_path, line):
    (file := tmp_path / "pairs").write_text(f"{LINES[0]}\n\n{line}\n")
    ran = memtend("compare", "--pairs", file, "--json")
    assert (ran.status, ran.envelope["error"][:7]) == (2, "Line 3 ")


@pytest.mark.parametrize("words", [(), ("one",), ("one", "two", "--pairs", "file")])
def test_a_wrong_call(words):
    assert memtend("compare", *words, "--json").code == "ERR_INVALID_FLAG"


def test_a_missing_file(tmp_path):
    assert memtend("compare", "--pairs", tmp_path / "none", "--json").code == "ERR_NOT_FOUND"


def test_a_lost_secret_is_not_printed():
    ran = memtend("compare", f"Port 80 takes {TOKEN}", "It takes a token.", "--json")
    assert ran.data["results"][0]["lost"] == ["80", "[redacted]"]
