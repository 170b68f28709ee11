"""The command on a real pseudo-terminal."""

import os

import pexpect

from tests.harness import HISTORY, MIXED, RULE, SCRATCH


def spawn(home, *words, **variables):
    program, *arguments = home.command(*words)
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "120", **variables}
    return pexpect.spawn(program, arguments, env=env, encoding="utf-8", dimensions=(50, 120))


def answer(child, *replies):
    for reply in replies:
        child.expect(["] *\\w* > ", "skip\\): "])
        child.sendline(reply)
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_the_walk_goes_entry_by_entry(home):
    home.write(RULE, HISTORY, SCRATCH, MIXED, "The VPN is broken.", "lorem ipsum").propose()
    assert answer(spawn(home, "trim", "apply"), "?", "a", "k", "r", "Short.", "d", "") == 0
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
