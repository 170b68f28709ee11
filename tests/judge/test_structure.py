import pytest

from memtend.judge.structure import damage


def harms(before, after):
    return [harm for _, harm in damage(before, after)]


@pytest.mark.parametrize("fence", ["```", "~~~", "````"])
def test_a_comment_in_any_fence_is_no_section(fence):
    before = f"# Build\n{fence}sh\n# first\nmake\n{fence}\n"
    assert harms(before, before.replace("# first\n", "")) == []
    assert harms(before, before.removesuffix(f"{fence}\n")) == ["leaves a code fence open"]
    assert harms(before, "# Build\n") == ["empties the section Build"]


def test_a_fence_may_show_the_marks_of_a_shorter_one():
    assert harms("# Build\nRun it.\n", "# Build\nRun it.\n````\n```\n````\n") == []


def test_tangled_text_is_still_skimmed():
    rest = "~~~\n~~~\n" + ">" * 500
    assert harms(f"# A\nb\n# C\n{rest}", f"# A\nb\n{rest}") == ["removes the section C"]
