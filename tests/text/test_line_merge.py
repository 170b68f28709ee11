import random

from memtend.text.line_merge import carry_over


def changed(chance, lines, owned, mark):
    """Rewrite or drop some of the `owned` lines, and add new ones anywhere."""
    result = []
    for at, line in enumerate(lines):
        if chance.random() < 0.2:
            result.append(f"- new {mark} {at}\n")
        if at not in owned:
            result.append(line)
        elif chance.random() < 0.5:
            result.append(f"- changed {mark} {at}\n")
    return result


def test_changes_to_different_lines_both_stand_in_either_order():
    chance, base = random.Random(1), [f"- line {at}\n" for at in range(8)]
    for _ in range(500):
        picked = chance.sample(range(8), 4)
        ours, theirs = (
            changed(chance, base, picked[:2], "a"),
            changed(chance, base, picked[2:], "b"),
        )
        wanted = set(ours) & set(theirs) | {*ours, *theirs} - set(base)
        for one, other in ((ours, theirs), (theirs, ours)):
            merged = carry_over(*map("".join, (base, one, other))).splitlines(keepends=True)
            assert sorted(merged) == sorted(wanted)
            assert [line for line in merged if line in one] == [x for x in one if x in wanted]


def test_two_changes_to_one_line_clash_unless_one_prevails():
    assert carry_over("a\nb\n", "a\nc\n", "z\nd\n") is None
    assert carry_over("a\nb\n", "a\nc\n", "z\nd\n", prevails=True) == "z\nc\n"


def test_what_both_add_is_there_once_but_no_fence_is_lost():
    assert carry_over("", "# T\n\n- a\n- b\n", "# T\n\n- b\n- c\n") == "# T\n\n- b\n- c\n- a\n"
    one, other = "\n```\na\n```\n", "\n```\nb\n```\n"
    assert carry_over("x\n", f"x\n{one}", f"x\n{other}") == f"x\n{other}{one}"
