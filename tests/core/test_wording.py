from memtend.core.wording import listed


def test_a_list_says_how_many_it_leaves_out():
    texts = [listed("abcd"[:count], 2) for count in range(5)]
    assert texts == ["", "a", "a, b", "a, b and 1 more", "a, b and 2 more"]
