from datetime import timedelta

from memtend.core import clock
from tests.harness import HISTORY, RULE, SCRATCH


def later(days):
    return "--now", (clock.now() + timedelta(days=days)).isoformat()


def lived_in(home):
    home.skill("job", "Follow the steps.")
    first = home.write(RULE, HISTORY, SCRATCH).propose()["id"]
    home.apply("MEMORY 2")
    home.propose()
    for words in (["audit"], ["skills", "search", "job"], ["recall", "login"]):
        home.run(*words)
    [audit] = home.profile.state.glob("audits/*")
    audit.with_name("2020-01-01.json").write_bytes(audit.read_bytes())
    home.put("memtend/copies/.0123.memtend-tmp", "left by a crash")
    return first


def test_it_clears_what_is_old_and_nothing_that_undo_or_recall_needs(home):
    first = lived_in(home)
    assert home.run("prune").data["removed"] == []
    before = home.ours()
    planned = home.run("prune", "--dry-run", *later(100)).data
    assert home.ours() == before
    pruned = home.run("prune", *later(100)).data
    assert pruned == planned | {"dryRun": False}
    assert {file["kind"] for file in pruned["removed"]} == {
        "proposal",
        "audit",
        "cache",
        "temporary",
    }
    assert not any((home.path / file["path"]).exists() for file in pruned["removed"])
    assert home.run("trim", "show", "--proposal", first).code == "ERR_NOT_FOUND"
    assert home.run("status").data["lastAuditAt"]
    assert home.run("recall", "login").data["hits"][0]["text"] == HISTORY
    assert home.apply("MEMORY 2").status == home.run("undo").status == home.run("undo").status == 0
    assert home.entries() == [RULE, HISTORY, SCRATCH]
    assert home.run("skills", "search", "job").data["skills"]


def test_the_tick_runs_it(home):
    first = lived_in(home)
    assert "prune" in [job["job"] for job in home.run("tick", *later(100)).data["jobs"]]
    assert home.run("trim", "show", "--proposal", first).code == "ERR_NOT_FOUND"
