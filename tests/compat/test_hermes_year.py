from year import hermes_alone
from year_memtend import with_memtend
from year_stream import make_stream


def given(outcome, way):
    return [answers[way] for answers in outcome.answers["in its words"]]


def test_an_answer_tells_the_current_value_from_outdated_ones():
    fact = next(fact for fact in make_stream(364, seed=1).facts if len(fact.values) == 2)
    old, new = map(str, fact.values)
    assert fact.answer_in([f"port {new}."]) == "current"
    assert fact.answer_in([old, f"HC-{new}"]) == "both"
    assert fact.answer_in([old]) == "outdated"
    assert fact.answer_in([f"{new}0"]) == "nothing"


def test_hermes_alone_keeps_its_rules_and_finds_the_rest_by_searching(hermes_python, tmp_path):
    stream = make_stream(120, seed=1)
    outcome = hermes_alone(hermes_python, tmp_path / "profile", 120, seed=1)
    assert {write.text for write in stream.writes if write.kind == "rule"} <= set(outcome.hot)
    assert 2000 < len("\n§\n".join(outcome.hot)) <= 2200
    assert set(given(outcome, "unasked")) == {"current", "nothing"}
    assert set(given(outcome, "best search, 10 hits")) <= {"current", "both"}


def test_six_weeks_of_following_the_advice_lose_no_fact(tmp_path):
    stream = make_stream(42, seed=1)
    outcome, weeks = with_memtend(tmp_path / "profile", stream)
    assert stream.writes[0].text in outcome.hot
    assert set(given(outcome, "one search, 10 hits")) <= {"current", "both"}
    in_hot_memory = [fact.answer_in(outcome.hot) for fact in stream.facts]
    assert given(outcome, "unasked").count("current") > in_hot_memory.count("current")
    assert len(weeks) == 6 and all(week["bulk actions"] for week in weeks)
    assert not list((tmp_path / "profile/pending/memory").glob("*.json"))
