import pytest

from tests.review.test_any_history import play


@pytest.mark.parametrize("seed", range(3, 33))
def test_long_histories(home, seed):
    play(home, seed, steps=120)
