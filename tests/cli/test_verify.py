import json
import shlex
import sys
from pathlib import Path

from tests.harness import memtend

OLD = "Ask the user before you delete a branch."
REVIEWER = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r}); "
    "from tests.second_opinion import answer; print(answer(sys.stdin.read()))"
)


def test_two_texts_need_no_profile():
    [check] = memtend("verify", OLD, "Delete a branch.", "--json").data["results"]
    assert (check["outcome"], check["checkedBy"]) == ("doubtful", ["rules"])
    assert (check["doubts"][0]["kind"], check["doubts"][0]["text"]) == ("force", "Ask the user")
    assert "meaning not checked" in memtend("verify", OLD, "Delete a branch.").out


def test_a_file_of_pairs_with_a_program_as_the_model(tmp_path):
    pairs = [{"a": OLD, "b": "Ask before deleting a branch."}, {"a": "Port 80.", "b": "Port 81."}]
    (file := tmp_path / "pairs").write_text("\n".join(map(json.dumps, pairs)))
    model = f"command:{shlex.join([sys.executable, '-c', REVIEWER])}"
    results = memtend("verify", "--pairs", file, "--model", model, "--json").data["results"]
    assert [(check["outcome"], check["checkedBy"]) for check in results] == [
        ("faithful", ["rules", "model"]),
        ("refused", ["rules"]),
    ]


def test_a_failing_model_is_a_warning():
    data = memtend("verify", OLD, "Ask before deleting.", "--model", "fake", "--json").data
    assert data["results"][0]["outcome"] == "doubtful"
    assert "second opinion is not used" in data["warnings"][0]


def test_the_profiles_credentials_are_known(home):
    home.put(".env", "MAIL_PASSWORD=correct-horse-9\n")
    ran = home.run("verify", "Mail works.", "Mail takes correct-horse-9.")
    assert ran.data["results"][0]["outcome"] == "refused"
    assert "horse" not in ran.out


def test_a_wrong_call():
    assert memtend("verify", "one", "--json").code == "ERR_INVALID_FLAG"
    assert memtend("verify", "a", "b", "--model", "x", "--json").code == "ERR_INVALID_FLAG"
