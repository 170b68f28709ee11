from benchmarks.year import hermes_alone, writes


def test_hermes_alone_keeps_only_the_newest_writes(hermes_python, tmp_path):
    stream = writes(60, seed=1)
    kept = hermes_alone(hermes_python, tmp_path / "profile", stream)
    assert {write.text for write in stream[-10:]} <= set(kept)
    assert set(kept) <= {write.text for write in stream[20:]}
    assert 2000 < len("\n§\n".join(kept)) <= 2200
