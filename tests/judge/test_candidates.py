import pytest

from memtend.judge.candidates import TermIndex, closest_by_meaning


def test_texts_that_share_most_come_first_and_a_rarer_term_breaks_a_tie():
    index = TermIndex(["ax", "ay", "bz", "abc", "q"])
    assert index.search("abcd") == [(3, 3), (2, 1), (0, 1), (1, 1)]
    assert index.search("unknown") == []
    assert index.neighbours(3, 2) == [2, 0]
    assert index.neighbours(4, 2) == []


def test_terms_can_be_weighed():
    weights = {"a": 0.25, "b": 0.25, "c": 1}
    assert TermIndex(["ab", "c"]).search("abc", weights.get) == [(1, 1), (0, 0.5)]


@pytest.mark.parametrize("limit", [{"most_holders": 3}, {"budget": 4}])
def test_common_terms_are_not_read(limit):
    assert TermIndex(["a", "a", "a", "ab"], **limit).search("ab") == [(3, 1)]


def test_one_shared_term_is_enough_only_where_no_more_were_read():
    index = TermIndex(["ab", "ab", "a", "c", "c"], least_terms=2)
    assert index.neighbours(0, 5) == [1]
    assert index.neighbours(3, 5) == [4]


def test_a_text_with_only_common_terms_still_has_neighbours():
    index = TermIndex(["ab"] * 100, budget=10)
    assert index.neighbours(50, 2) == [51, 52]
    assert index.neighbours(index.add("ab"), 5) == [97, 98, 99]


def test_only_close_vectors_are_candidates():
    np = pytest.importorskip("numpy")
    vectors = np.array([[0, 1], [0.8, 0.6], [1, 0]])
    assert closest_by_meaning(vectors[2], vectors, 3) == [2, 1]
