"""The command on a real pseudo-terminal."""

import os
import signal

import pexpect
import pytest

from tests.harness import HISTORY, MIXED, RULE, SCRATCH


def spawn(home, *words, **variables):
    program, *arguments = home.command(*words)
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "120", **variables}
    return pexpect.spawn(
        program, arguments, env=env, encoding="utf-8", dimensions=(50, 120), preexec_fn=hear_ctrl_c
    )


def hear_ctrl_c():
    """A test run that a shell started in the background passes on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def answer(child, *replies):
    for reply in replies:
        child.expect(["] *\\w* > ", "skip\\): "])
        child.sendline(reply)
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_the_walk_goes_entry_by_entry(home):
    home.write(RULE, HISTORY, SCRATCH, MIXED, "The VPN is broken.", "lorem ipsum").propose()
    assert answer(spawn(home, "trim", "apply"), "?", "a", "k", "e", "Short.", "d", "") == 0
    assert home.entries() == [RULE, SCRATCH, "Short.", "lorem ipsum"]


def test_an_interrupted_walk_changes_nothing(home):
    home.write(HISTORY, SCRATCH).propose()
    child = spawn(home, "trim", "apply")
    child.expect("inish > ")
    child.sendline("a")
    child.expect("inish > ")
    child.sendintr()
    assert (answer(child), home.entries()) == (130, [HISTORY, SCRATCH])


def test_a_number_in_both_files_is_asked_about(home):
    home.write(HISTORY).write(SCRATCH, store="USER").propose()
    assert answer(spawn(home, "trim", "apply", "1"), "u") == 0
    assert (home.entries(), home.entries("USER")) == ([HISTORY], [])


def test_the_words_that_go_are_marked_with_and_without_colour(home):
    home.write(MIXED, "[bold]x[/bold] \x1b]0;title\x07")
    coloured = spawn(home, "trim", "--force").read()
    assert "\x1b[9;31mYesterday I restarted" in coloured
    assert "[bold]x[/bold]" in coloured
    assert "\x1b]0;" not in coloured
    plain = spawn(home, "trim", "--force", NO_COLOR="1").read()
    assert "\x1b" not in plain
    assert "words cut:       Yesterday I restarted the exporter twice." in plain


@pytest.mark.parametrize(
    ("reply", "status", "written", "staged"), [("y", 0, 1, 0), ("n", 1, 0, 0), ("", 0, 0, 1)]
)
def test_a_memory_write_at_a_terminal_asks_inline(home, reply, status, written, staged):
    home.write().gate()
    assert answer(spawn(home, "memory", "add", RULE), reply) == status
    assert (len(home.entries()), len(home.pending())) == (written, staged)


def test_skill_and_background_writes_are_staged_even_at_a_terminal(home):
    home.gate().skill("a", "One.")
    assert "Staged" in spawn(home, "skills", "delete", "a").read()
    assert "Staged" in spawn(home, "memory", "add", RULE, "--origin", "background_review").read()


def press(child, *keys):
    for key in keys:
        child.expect(" > ")
        child.send(key)
    return answer(child)


def test_review_takes_one_key_for_each_item_of_any_kind(home):
    home.write(HISTORY).gate().propose()
    home.write(HISTORY, "By hand.")
    for text in ("Apples.", "Apples.", "Boats.", "Cars.", "Dunes.", "Elms."):
        home.stage("memory", action="add", content=text)
    child = spawn(home, "review", VISUAL="perl -pi -e s/Cars/Vans/")
    assert press(child, "n", "a", "a", "approve\n", "r", "e", "y", "s", "q") == 0
    assert home.entries() == ["By hand.", "Apples.", "Vans."]
    assert [write["change"] for write in home.pending()] == ["add “Dunes.”", "add “Elms.”"]


def test_review_shows_the_new_diff_when_the_target_changes_under_it(home):
    home.write(RULE).gate().stage("memory", action="remove", old_text="Friday")
    child = spawn(home, "review")
    child.expect(" > ")
    home.write(RULE + " Nor on a holiday.")
    child.send("a")
    child.expect("holiday")
    assert (press(child, "s"), len(home.entries())) == (0, 1)


def test_approving_all_clean_writes_never_applies_a_trim(home):
    home.write(HISTORY).gate().propose()
    for text in ("Apples.", "Boats."):
        home.stage("memory", action="add", content=text)
    assert press(spawn(home, "review"), "y", "f") == 0
    assert home.entries() == [HISTORY, "Apples.", "Boats."]
