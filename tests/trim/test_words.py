import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.core.errors import MemtendError
from memtend.trim.answers import parse_answer

NAMES = {"MEMORY §1", "MEMORY §2", "MEMORY §3", "MEMORY §4", "USER §1"}


def read(words, choose=None):
    decisions = parse_answer(words, NAMES, choose).decisions
    return [f"{d.action} {d.name} {d.text}".strip() for d in decisions]


@pytest.mark.parametrize(
    "words",
    [
        "apply MEMORY §2 and §3",
        "Apply memory 2,3",
        "MEMORY.md §2, §3.",
        "apply apply §2 & #3",
        "approve entries 2 and 3 in memory",
        "memory§2; memory§3; memory§2",
    ],
)
def test_forgiving_spellings(words):
    assert read(words) == ["apply MEMORY §2", "apply MEMORY §3"]


def test_several_verbs_and_a_rewrite_whose_text_is_left_alone():
    assert read('apply 2, keep USER 1, rewrite §4 as "Keep ALL logs as JSON, and apply §3."') == [
        "apply MEMORY §2",
        "keep USER §1",
        "rewrite MEMORY §4 Keep ALL logs as JSON, and apply §3.",
    ]


def test_a_number_in_both_files_is_asked_about():
    with pytest.raises(MemtendError, match="MEMORY §1 or USER §1"):
        read("apply §1")
    assert read("apply §1", choose=lambda _: "USER") == ["apply USER §1"]


@pytest.mark.parametrize(
    "words",
    [
        *("apply all", "all", "apply everything", "apply MEMORY", "apply 2-4", "apply", ""),
        *("apply §9", "apply USER §2", "apply 2 keep 2", "apply 2 except 3", "don't apply 2"),
        *("rewrite 2", "rewrite 2 as", "rewrite 2 3 as x", "apply 2 as x", "rewrite 2 as <text>"),
        *(
            "reject all but 2",
            "keep",
            "apply -2",
            "memory 2, 1 in user",
            "rewrite 2 as Be brief, keep USER 1",
        ),
    ],
)
def test_what_is_unclear_is_refused(words):
    with pytest.raises(MemtendError) as refusal:
        read(words)
    assert refusal.value.code == "ERR_INVALID_FLAG"


@given(
    st.lists(
        st.sampled_from(["apply", "keep", "as", "all", "user", "in", "§2", "1", "²", ","])
        | st.text()
    )
)
def test_any_words_give_known_entries_or_a_clear_refusal(words):
    try:
        answer = parse_answer(" ".join(words), NAMES)
    except MemtendError as error:
        assert error.suggestions
    else:
        assert {decision.name for decision in answer.decisions} <= NAMES
