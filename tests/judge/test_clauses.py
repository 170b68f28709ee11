import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.judge.passage import Statement

PROSE = st.text(alphabet='ab 1.;:,`()"\n。；好|', min_size=1, max_size=60).map(str.strip)


@pytest.mark.parametrize(
    ("text", "label", "clauses"),
    [
        ("DB: port 5432; role app. Ask Dr. Li.", "DB: ", ["port 5432", "role app", "Ask Dr. Li"]),
        ("Run `a; b. c` (fast; safe), e.g. daily.", "", ["Run `a; b. c` (fast; safe), e.g. daily"]),
        ("物流：走邮政；易碎品加箱。", "物流：", ["走邮政", "易碎品加箱"]),
        ("See http://a.example:80/x at 10:30", "", ["See http://a.example:80/x at 10:30"]),
    ],
)
def test_splitting(text, label, clauses):
    statement = Statement(text)
    assert (statement.label.text, [clause.text for clause in statement.clauses]) == (label, clauses)


@pytest.mark.parametrize(
    ("cut", "left"), [({0}, "X: b. c."), ({1}, "X: a. c."), ({2}, "X: a; b."), ({1, 2}, "X: a.")]
)
def test_cutting_leaves_clean_punctuation(cut, left):
    assert Statement("XY: a; b. c.").without(cut) == left.replace("X", "XY")


@given(PROSE, st.sets(st.integers(0, 4)))
def test_splitting_loses_nothing_and_cutting_keeps_the_rest(text, cut):
    statement = Statement(text)
    assert statement.label.text + "".join(c.text + c.ending for c in statement.clauses) == text
    left = statement.without(cut)
    assert len(left) <= len(text)
    for number, clause in enumerate(statement.clauses):
        assert number in cut or clause.text.strip(" \n;；|") in left


@pytest.mark.parametrize(
    ("text", "cut", "rest"),
    [
        ("One. Two.\n  - Three.", 1, "One.\n  - Three."),
        ("One.\n  - Two.\n- Three.", 1, "One.\n- Three."),
        ("One.\n  - Two. Three.", 1, "One.\n  - Three."),
        ("One.\n- Two.", 1, "One."),
    ],
)
def test_a_cut_leaves_the_rest_on_its_own_line_and_at_its_own_depth(text, cut, rest):
    assert Statement(text).without({cut}) == rest
