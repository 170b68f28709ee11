from benchmarks.year import with_memtend, writes


def test_six_weeks_overflow_memory_and_lose_no_fact(tmp_path):
    stream = writes(42, seed=1)
    year = with_memtend(tmp_path / "profile", stream)
    assert None not in year.ranks and any(year.ranks)
    assert stream[0].text in year.hot
    assert [week["writes"] for week in year.decisions] == [7] * 6
