import pytest

from tests.harness import skill_text
from tests.skills.test_repoint import merge
from tests.skills.test_sweep import aged, changes, sweep

STEPS = "Deploy: run `make site`, then `make check`, then `make upload`.\n"
MOVED = "To publish: run `make site`, then `make check`, then `make upload`."
REMOVED = "Deploy: run `make site`, then `make check`, then `make upload`."


def would_archive(home):
    return list(changes(sweep(home, "--force", "--dry-run")))


@pytest.mark.parametrize(("entry", "verdict"), [(MOVED, "MOVE"), (REMOVED, "REMOVE")])
def test_a_skill_stays_until_the_trim_that_relied_on_it_is_undone(home, entry, verdict):
    aged(home, "deploy", 200, skill_text("deploy", STEPS))
    assert home.write(entry).verdicts() == [verdict]
    applied = home.apply("MEMORY 1").data
    assert "memtend skills pin deploy" in applied["warnings"][0]
    pointer = home.entries()
    home.write("Tea is at four.")
    assert would_archive(home) == []
    home.write(*pointer)
    assert home.run("undo").data["warnings"] == []
    assert (home.entries(), would_archive(home)) == ([entry], ["deploy"])


@pytest.mark.parametrize("entry", [MOVED, REMOVED])
def test_a_skill_that_waits_to_be_deleted_is_not_relied_on(home, entry):
    home.skill("deploy", STEPS)
    home.write(entry).propose()
    home.stage("skills", action="delete", name="deploy")
    assert "waiting to be deleted" in home.apply("MEMORY 1").out
    assert (home.entries(), home.verdicts()) == ([entry], ["KEEP"])


def test_the_reliance_passes_to_an_heir_and_still_ends_with_the_trim(home):
    aged(home, "old-bills", 200, skill_text("old-bills", STEPS))
    aged(home, "books", 200)
    home.put("skills/ops/old-bills/references/notes.md", "Notes.")
    home.write(REMOVED).propose()
    [trim] = home.apply("MEMORY 1").data["events"]
    merge(home)
    assert would_archive(home) == []
    home.run("undo", trim)
    assert would_archive(home) == ["books"]
    assert home.run("undo").data["held"] == []
    assert would_archive(home) == ["books", "old-bills"]
