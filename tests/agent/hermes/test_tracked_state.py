"""The doctor on a profile that its owner keeps in git."""

import re
import shlex
import subprocess

import pytest

from tests.corpus.repo import Repo
from tests.harness import FACT, RULE


def findings(home, name="git"):
    return [check for check in home.run("doctor").data["checks"] if check["name"] == name]


@pytest.fixture(autouse=True)
def _used(home):
    home.write(FACT).run("memory", "add", RULE)


@pytest.mark.parametrize("is_above", [False, True])
def test_a_tracked_folder_is_found_and_the_advice_gets_it_out(home, is_above):
    repo, ours = Repo(home.path.parent if is_above else home.path), home.ours()
    repo.git("add", home.file())
    repo.git("commit", "-qm", "Memory")
    assert findings(home) == []

    repo.git("add", "-f", home.profile.state)
    repo.git("commit", "-qm", "Everything")
    [tracked] = findings(home)
    assert (tracked["status"], "remote" in tracked["fix"]) == ("problem", True)
    subprocess.run(shlex.split(re.search("`(.+?)`", tracked["fix"])[1]), check=True)
    repo.git("commit", "-qm", "Untrack")
    assert home.ours() == ours
    [past] = findings(home)
    assert (past["status"], "history" in past["message"]) == ("warning", True)


def test_an_outer_repository_and_its_other_branches_are_asked_too(home):
    outer = Repo(home.path.parent)
    outer.git("add", "-f", home.profile.state)
    outer.git(
        "update-ref",
        "refs/remotes/origin/old",
        outer.git("commit-tree", "-m", "Old", outer.git("write-tree")),
    )
    outer.git("read-tree", "--empty")
    Repo(home.path)
    [past] = findings(home)
    assert f"repository at {outer.path} holds" in past["message"]


def test_a_repository_that_cannot_be_read_is_named(home):
    home.put(".git", "gitdir: gone")
    [unknown] = findings(home)
    assert (unknown["status"], "not known" in unknown["message"]) == ("warning", True)


def test_a_broken_ledger_is_to_be_repaired(home):
    (home.profile.state / "ledger.jsonl").write_text("")
    assert [found["fix"] for found in findings(home, "ledger")] == ["Run: memtend log --repair"]
