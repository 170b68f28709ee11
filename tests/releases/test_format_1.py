"""A profile and a corpus as the first stored format has them. Never regenerate or edit these."""

import shutil

import pytest

from memtend.store import copies
from tests.harness import FACT, HISTORY, RULE, SCRATCH, Home
from tests.releases.tour import SAVED, unpack_corpus


@pytest.fixture
def corpus(repo):
    unpack_corpus(repo.path)
    return repo


@pytest.mark.parametrize("is_packed", [False, True])
def test_the_profile_opens_whole(tmp_path, monkeypatch, is_packed):
    home = Home(shutil.copytree(SAVED / "profile", tmp_path / "profile"))
    if is_packed:
        monkeypatch.setattr(copies, "_PACK_COPIES", 2)
        home.run("prune")
        assert len(list(copies.loose_copies(home.profile))) <= 2
    actions = [event["action"] for event in home.run("log", "--verify").data["events"]]
    assert actions == ["trim.apply", "skills.sweep", "memory.reject", "skills.approve"]
    assert (home.run("status").data["drift"], len(home.run("pin").data["pins"])) == ([], 1)
    assert home.run("recall", "login").data["hits"][0]["text"] == HISTORY
    assert (home.run("skills", "run", "hello").data["output"], home.show("hello")["use_count"]) == (
        "Hello.",
        2,
    )
    assert home.run("tick").status == 0
    assert (home.run("undo").status, home.run("undo").status, home.show("old")["category"]) == (
        0,
        0,
        "ops",
    )
    assert home.entries() == [RULE, HISTORY, SCRATCH]
    home.apply("MEMORY 3")
    home.run("memory", "approve", home.pending()[0]["id"])
    assert home.entries() == [RULE, HISTORY, FACT]


def test_the_corpus_opens_whole(corpus):
    assert [item["id"] for item in corpus.run("review").data["items"]] == ["curate/waiting"]
    resumed = corpus.curate("--resume", ref="curate/open").data
    assert (resumed["ops"]["label"], resumed["head"]["records"]) == (1, 10)
    planned = corpus.run(
        "curate", "collapse", "--model", "fake", "--plan", SAVED / "plan.json"
    ).data
    assert planned["summary"]["canonicals"] == 1
    assert corpus.merge(ref="curate/waiting").data["moved"]
    assert (corpus.run("undo").status, corpus.run("undo").status) == (0, 0)
    assert "areas/inbox/where-the-pump-controller-is.html" in corpus.files()
