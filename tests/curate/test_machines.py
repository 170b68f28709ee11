"""Several clones of one corpus, and several writers on one."""

import json
import subprocess
import sys

import pytest

from memtend.corpus.remote import Remote
from tests.corpus.repo import REF, Repo, record

BOXES = "abc"


def twins(box):
    claim = f"The colour of box {box * 3} is red."
    return {
        f"areas/{box}/{copy}.html": record(claim, f"Seen {copy}.") for copy in ("once", "again")
    }


def start(repo, *words):
    command = [sys.executable, "-m", "memtend", *words, "--json", "--repo", repo.path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def answers(processes):
    return [json.loads(process.communicate()[0]) for process in processes]


@pytest.fixture
def clones(tmp_path):
    first = Repo(tmp_path / "first").commit({"areas/shared.html": record("Shared.")})
    first.git("clone", "-q", "--bare", ".", tmp_path / "origin")
    for box in BOXES:
        first.git("clone", "-q", tmp_path / "origin", tmp_path / box)
    return [Repo(tmp_path / box) for box in BOXES]


def test_three_clones_curate_and_land_at_once(clones):
    for box, clone in zip(BOXES, clones, strict=True):
        clone.commit(twins(box))
    runs = answers(
        [start(c, "curate", "run", "--model", "fake", "--ref", REF, "--push") for c in clones]
    )
    published = [run["data"]["pushed"]["ref"] for run in runs]
    assert len(set(published)) == 3
    # Each is landed by another machine than the one that made it.
    turns = zip(clones, [*published[1:], published[0]], strict=True)
    for clone in clones:
        clone.git("branch", "-D", REF)
        clone.git("reset", "-q", "--hard", "origin/main")
    merges = answers([start(c, "curate", "merge", ref, "--remote", "origin") for c, ref in turns])
    assert sorted(bool(merge["data"]["replayed"]) for merge in merges) == [False, True, True]
    for clone in clones:
        assert clone.git("status", "--porcelain") == ""
        clone.git("pull", "-q", "--ff-only")
        assert (len(clone.files()), clone.run("corpus", "check").data["problems"]) == (7, [])
    assert len({clone.sha() for clone in clones}) == 1


def test_a_lost_race_is_replayed_and_undo_spares_the_winner(clones, monkeypatch):
    ours, theirs, _ = clones
    ours.commit(twins("a")).git("push", "-q")
    ours.curate("--push")
    swap = Remote.swap

    def overtaken(remote, swaps):
        monkeypatch.setattr(Remote, "swap", swap)
        theirs.git("pull", "-q")
        theirs.commit({"areas/first.html": record("First.")}).git("push", "-q")
        swap(remote, swaps)

    monkeypatch.setattr(Remote, "swap", overtaken)
    data = ours.merge("--remote", "origin").data
    assert (data["replayed"]["attempts"], data["worktreeSynced"]) == (2, True)
    assert ours.git("ls-remote", "origin", "main", REF).count(ours.sha()) == 2
    again = theirs.merge("--remote", "origin").data
    assert (again["moved"], theirs.sha(), theirs.run("log").data["events"]) == (
        False,
        ours.sha(),
        [],
    )
    ours.run("undo")
    assert ours.files() == {"areas/shared.html", "areas/first.html", *twins("a")}


def test_what_goes_wrong_with_a_remote_loses_nothing(clones, tmp_path):
    clone = clones[0].commit(twins("a"))
    assert clone.curate("--push", "--remote", "elsewhere").status == 2
    (tmp_path / "origin").rename(tmp_path / "away")
    ran = clone.curate("--push")
    assert (ran.status, ran.data["commit"], clone.merge("--remote", "origin").code) == (
        3,
        clone.sha(REF),
        "ERR_GIT",
    )
    (tmp_path / "away").rename(tmp_path / "origin")
    assert (
        clone.curate("--push", "--resume").data["next"]
        == f"memtend curate merge {REF} --remote origin"
    )
    (clone.path / "areas/a/once.html").write_text("Mine")
    before = clone.git("ls-remote", "origin")
    assert (clone.merge("--remote", "origin").code, clone.git("ls-remote", "origin")) == (
        "ERR_DIRTY_TREE",
        before,
    )
    landed = clone.commit({"areas/a/once.html": twins("a")["areas/a/once.html"]}).merge(
        "--remote", "origin"
    )
    assert (landed.data["moved"], "git pull --rebase" in landed.err) == (True, True)
