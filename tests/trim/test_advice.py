import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.models.chat import Reply, ToolCall
from memtend.trim.advice import Advice, Drop, read_advice

FILES = ("MEMORY", "USER")
FIRST = {"entries": ["MEMORY §1"], "verdict": "TRIM", "text": 'Say {"verdict": "REMOVE"}.'}
SECOND = {"entries": ["USER §2"], "verdict": "KEEP"}
ANSWER = json.dumps({"verdicts": [FIRST, SECOND]})
READ = [Advice(("MEMORY §1",), "TRIM", text=FIRST["text"]), Advice(("USER §2",), "KEEP")]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(ANSWER),
        Reply(f"Here it is {{sure}}:\n```json\n{ANSWER}\n```\nAnything else?"),
        Reply(f'<think>{{"entries": ["USER §9"], "verdict": "REMOVE"}}</think>{ANSWER}'),
        Reply(json.dumps([FIRST, SECOND], indent=2)),
        Reply(json.dumps({"entries": [FIRST, SECOND]})),
        Reply(f"{json.dumps(FIRST)}\n{json.dumps(SECOND)}"),
        Reply(calls=(ToolCall("1", "answer", ANSWER),)),
        Reply(ANSWER[:-2] + ', {"entries": ["USER §3"], "verdict": "TRIM", "text": "Half a'),
        Reply(ANSWER.replace("}, {", '}, {"entries": [oops], "verdict": "KEEP"}, {')),
    ],
)
def test_the_verdicts_are_found_whatever_is_round_them(reply):
    assert read_advice(reply, FILES) == (READ, [])


def test_a_thought_that_never_ends_is_no_answer():
    assert read_advice(Reply(f"<think>Perhaps {ANSWER}"), FILES) == ([], [])


def test_a_bad_verdict_is_named_and_spoils_no_other():
    bad = {"entries": ["USER §1"], "verdict": "DELETE"}
    advice, [refused] = read_advice(Reply(json.dumps([FIRST, bad, SECOND])), FILES)
    assert (advice, refused.entries) == (READ, ("USER §1",))


def test_spellings_that_can_mean_only_one_thing_are_taken():
    text = (
        '{"entry": "memory 3", "verdict": "trim", "text": "a\nb", "dropped": ["c"], "tier": null}'
    )
    expected = Advice(("MEMORY §3",), "TRIM", text="a\nb", dropped=(Drop("c"),))
    assert read_advice(Reply(text), FILES) == ([expected], [])


def test_a_reply_that_only_opens_brackets_is_no_answer():
    assert read_advice(Reply('{"text":' * 100_000), FILES) == ([], [])


@given(st.integers(0, len(ANSWER)))
def test_a_cut_reply_gives_only_whole_verdicts(length):
    advice, _ = read_advice(Reply(ANSWER[:length]), FILES)
    assert advice == READ[: len(advice)]


_VALUES = st.recursive(
    st.none() | st.floats() | st.sampled_from(["KEEP", "TRIM", "MEMORY §1", "\ud800", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("text"), inner),
)
_FIELDS = dict.fromkeys(("text", "reason", "dropped", "heldBy", "tier", "confidence"), _VALUES)


@given(st.fixed_dictionaries({"entries": _VALUES, "verdict": _VALUES}, optional=_FIELDS))
def test_a_verdict_of_any_shape_is_read_or_refused(fields):
    advice, refused = read_advice(Reply(json.dumps(fields)), FILES)
    assert bool(advice) != bool(refused)
