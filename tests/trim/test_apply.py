import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.harness import DETAIL, FACT, HISTORY, MIXED, MIXED_TRIMMED, RULE, SCRATCH, TOKEN

PROCEDURE = "Migration: stop the worker → `make migrate` → warm the cache."
STEPS = "1. Stop the worker.\n2. Run `make migrate`.\n3. Warm the cache."


def test_only_what_was_approved_changes(home):
    home.write(RULE, HISTORY, MIXED, SCRATCH).propose()
    ran = home.apply("apply MEMORY §1, §2 and §3")
    assert home.entries() == [RULE, MIXED_TRIMMED, SCRATCH]
    assert [(done["index"], done["verdict"]) for done in ran.data["applied"]] == [
        (2, "REMOVE"),
        (3, "TRIM"),
    ]
    assert ran.data["totals"]["MEMORY"] == {"actual": len(home.file().read_text()), "ceiling": 2200}
    assert not home.file("USER").exists()


def test_a_second_round_uses_the_proposals_numbers_and_keeps_what_the_agent_added(home):
    home.write(HISTORY, RULE, SCRATCH).propose()
    home.apply("1")
    home.write(FACT, *home.entries())
    assert home.apply("3").status == 0
    assert home.entries() == [FACT, RULE]


def test_an_entry_that_changed_is_held_and_the_rest_go_on(home):
    home.write(HISTORY, SCRATCH).propose()
    home.write(HISTORY + " Keep an eye on it.", SCRATCH)
    ran = home.apply("1 2")
    assert (ran.status, [held["index"] for held in ran.data["held"]]) == (3, [1])
    assert home.entries() == [HISTORY + " Keep an eye on it."]


def test_repeating_an_answer_does_not_take_the_other_copy(home):
    home.write(RULE, FACT, RULE).propose()
    home.apply("3")
    assert home.apply("3").code == "ERR_HELD"
    assert home.entries() == [RULE, FACT]


def test_a_repeat_that_hermes_has_already_dropped_does_not_take_the_last_copy(home):
    home.write(RULE, RULE).propose()
    assert home.write(RULE).apply("2").status == 1
    assert home.entries() == [RULE]


@pytest.mark.parametrize(
    "twin", ["remove USER 1", "rewrite USER 1 as On the test box, never deploy on a Friday."]
)
def test_a_duplicate_is_held_when_its_twin_goes_in_the_same_batch(home, twin):
    home.write(RULE).write(RULE, store="USER").propose()
    ran = home.apply(f"apply MEMORY 1, {twin}")
    assert (ran.status, ran.data["held"][0]["store"], home.entries()) == (3, "MEMORY", [RULE])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda skill: shutil.rmtree(skill.parent),
        lambda skill: skill.write_text("1. Stop the worker."),
        lambda skill: skill.write_bytes(b"\xff\x00"),
    ],
)
def test_a_procedure_is_held_when_its_skill_no_longer_proves_it(home, spoil):
    skill = home.skill("migration", STEPS)
    assert home.write(PROCEDURE).verdicts() == ["REMOVE"]
    spoil(skill)
    assert "skill migration" in home.apply("1").data["held"][0]["reason"]
    assert home.entries() == [PROCEDURE]


@pytest.mark.parametrize("answers", [True, False])
def test_a_git_source_must_answer_with_its_head(home, tmp_path, answers):
    repository = tmp_path / "work.git"
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "init", "-q", repository], check=True)
    subprocess.run(
        ["git", *identity, "commit", "-q", "--allow-empty", "-m", "x"], cwd=repository, check=True
    )
    item = home.write(f"Yesterday I pushed commit 7c41e9a to {repository.as_uri()}").propose()[
        "entries"
    ][0]
    assert item["survivors"][0]["kind"] == "git"
    if not answers:
        shutil.rmtree(repository)
    assert home.apply("1").status == (0 if answers else 1)


def test_a_past_conversation_is_named_and_checked_again(home):
    with closing(sqlite3.connect(home.path / "state.db", isolation_level=None)) as database:
        database.executescript(
            "CREATE TABLE messages (id, session_id, content, tool_calls, active, compacted);"
            "CREATE VIRTUAL TABLE messages_fts USING fts5(content);"
        )
        database.execute("INSERT INTO messages VALUES (1, 's1', ?, NULL, 1, 0)", [HISTORY])
        database.execute("INSERT INTO messages_fts (rowid, content) VALUES (1, ?)", [HISTORY])
        assert home.write(HISTORY).propose()["entries"][0]["destination"] == "conversation s1"
        database.execute("DELETE FROM messages")
    assert home.apply("1").code == "ERR_HELD"


def test_a_move_adds_to_its_destination(home):
    note = home.put("notes/archive-layout.md", "Mine.")
    home.write(DETAIL).ceiling(210).propose()
    home.apply("1")
    assert note.read_text() == f"Mine.\n\n{DETAIL}\n"
    assert home.entries() == ["Archive layout: see $HERMES_HOME/notes/archive-layout.md"]


def test_a_move_that_cannot_be_written_is_held(home):
    home.write(DETAIL, HISTORY).ceiling(210).propose()
    home.put("notes", "a file where the folder should be")
    assert home.apply("1 2").status == 3
    assert home.entries() == [DETAIL]


def test_growing_past_the_ceiling_needs_a_second_approval_of_that_very_diff(home):
    home.write(RULE, FACT).ceiling(70).propose()
    words = "rewrite 1 as Never deploy on a Friday or before a holiday."
    halted = home.apply(words)
    assert (halted.status, halted.code, home.entries()) == (1, "ERR_OVER_CEILING", [RULE, FACT])
    assert "+Never deploy on a Friday or before" in halted.data["diff"]
    assert home.apply(words + "!", "--over-ceiling", halted.data["digest"]).status == 1
    assert home.apply(words, "--over-ceiling", halted.data["digest"]).status == 0


def test_a_file_that_is_already_over_may_shrink(home):
    home.write(RULE, FACT, HISTORY).ceiling(40).propose()
    assert home.apply("3").data["totals"]["MEMORY"] == {"actual": 64, "ceiling": 40}


def test_an_unreadable_config_means_the_size_check_cannot_run(home):
    home.write(HISTORY).put("config.yaml", "memory: [oops")
    assert "default ceilings" in home.propose()["warnings"][0]
    assert (home.apply("1").code, home.entries()) == ("ERR_CONFIG", [HISTORY])


def test_a_rewrite_names_the_facts_that_it_drops(home):
    home.write("Never restart db.example after 18:00.").propose()
    assert home.apply("rewrite 1 as Restart db.example.").data["applied"][0]["dropped"] == [
        "18:00",
        "never",
    ]


@pytest.mark.parametrize(
    "text", ["a\n§\nb", "a\n§", f"use {TOKEN}", "key [REDACTED SECRET]", "a\u202eb", "a\udcff"]
)
def test_a_rewrite_that_would_harm_the_file_is_refused(home, text):
    home.write(RULE).propose()
    assert (home.apply(f"rewrite 1 as {text}").code, home.entries()) == (
        "ERR_INVALID_MEMORY",
        [RULE],
    )


def test_reject_all_closes_the_proposal(home):
    home.write(HISTORY).propose()
    assert home.apply("reject all").status == 0
    assert (home.apply("1").code, home.entries()) == ("ERR_STALE", [HISTORY])


def test_an_older_proposal_is_reached_by_its_id_only(home):
    older = home.write(HISTORY, RULE).propose()["id"]
    home.write(RULE, HISTORY).propose()
    assert home.apply("1", "--proposal", "../choices").code == "ERR_NOT_FOUND"
    home.apply("1", "--proposal", older)
    assert home.entries() == [RULE]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_after_a_secret_is_removed_no_file_of_ours_holds_it(home, encoding):
    entries = [HISTORY, f"CI pushes to git.example with {TOKEN}"]
    home.file().write_text("\n§\n".join(entries), encoding=encoding)
    home.propose()
    home.apply("1")
    assert TOKEN.encode() in home.ours().replace(b"\0", b""), "the backup is exact"
    home.apply("2")
    assert TOKEN.encode() not in home.ours().replace(b"\0", b"")
    assert home.run("log", "--verify").status == 0
    assert home.run("recall", "git.example").data["hits"][0]["text"].endswith("[REDACTED SECRET]")


def test_a_secret_is_still_purged_after_the_entry_that_labelled_it_has_gone(home):
    value = "x9Kq2Lm7Zp4Wd8Rt3Yv6"
    home.write(f"Shop token: {value}", f"Send {value} to shop.example.").propose()
    home.apply("1")
    home.apply("2")
    assert value.encode() not in home.ours()


def test_a_password_that_is_also_a_word_spoils_no_other_copy(home):
    home.write("Yesterday I restarted postgres.", "DB password: postgres").propose()
    event = home.apply("1").data["events"][0]
    home.apply("2")
    assert b"password: postgres" not in home.ours()
    home.run("undo", event)
    assert home.entries() == ["Yesterday I restarted postgres."]
