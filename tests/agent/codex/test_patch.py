"""Reading Codex's patches. tests/agents/test_codex_gate.py compares this with the real program."""

from difflib import unified_diff

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from memtend.agent.codex.patch import edits_of
from memtend.agent.hooks.calls import CannotApply
from tests.agents.codex_oracle import patch


def updated(old, *lines):
    [edit] = edits_of(patch("*** Update File: f", *lines))
    return edit.apply(old)


def test_each_file_of_a_patch_is_an_edit_and_a_move_is_two():
    text = patch(
        *("*** Add File: new: one.md", "+a", "+", "+*** Delete File: no"),
        "  *** Delete File: gone.md ",
        *("*** Update File: from.md", "*** Move to: to.md", "@@", " *** Add File: no", "+b"),
    )

    edits = edits_of(text.replace("\n", "\r\n"), "in")

    assert [(edit.path, edit.source, edit.apply("*** Add File: no\n")) for edit in edits] == [
        ("in/new: one.md", None, "a\n\n*** Delete File: no\n"),
        ("in/gone.md", None, None),
        ("in/to.md", "in/from.md", "*** Add File: no\nb\n"),
        ("in/from.md", None, None),
    ]


@pytest.mark.parametrize(
    ("old", "lines", "new"),
    [
        ("a\nb", ["+c"], "a\nb\nc\n"),
        ("x\n# B\nx\n", ["@@ # B", "-x", "+y"], "x\n# B\ny\n"),
        ("x\nx\n", ["-x", "+y", "*** End of File"], "x\ny\n"),
        (" x\nx\n", ["-x", "+y"], " x\ny\n"),
        ("“a” — b \r\nc\n", [' "a" - b', "+d"], "“a” — b \r\nd\r\nc\n"),
        ("a\n", ["-a", "+b", ""], "b\n"),
    ],
)
def test_hunks_are_placed_as_codex_places_them(old, lines, new):
    assert updated(old, *lines) == new


@pytest.mark.parametrize(
    ("old", "lines"),
    [(None, ["+a"]), ("a\n", []), ("a\n", ["-b"]), ("a\n", ["@@ b", "+c"]), ("a\n", ["a"])],
)
def test_an_update_that_does_not_fit_is_refused(old, lines):
    with pytest.raises(CannotApply):
        updated(old, *lines)


def test_a_patch_that_was_cut_short_still_names_its_files():
    [edit] = edits_of("*** Begin Patch\n*** Add File: AGENTS.md\n+Never")

    assert edit.path == "AGENTS.md"
    with pytest.raises(CannotApply, match="must end"):
        edit.apply(None)


LINES = st.lists(st.sampled_from(["a", " b", "", "@@", "+", "*** End Patch", "记"]), max_size=9)


@given(old=LINES, new=LINES, end=st.sampled_from(["\n", "\r\n"]))
def test_a_diff_of_two_texts_turns_one_into_the_other(old, new, end):
    assume(old and old != new)
    lines = list(unified_diff(old, new, n=99, lineterm=""))[3:]

    result = updated("".join(line + end for line in old), "@@", *lines)

    assert result == "".join(line + end for line in new)
