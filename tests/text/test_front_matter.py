import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.text.front_matter import split_front_matter


@pytest.mark.parametrize(
    ("text", "yaml", "body", "is_closed"),
    [
        ("---\na: 1\n---\nText\n---\nMore", "\na: 1", "Text\n---\nMore", True),
        ("---\na: 1\n--- \n\nText", "\na: 1", "Text", True),
        ("---\na: 1\n----\nb: 2\n---\n", "\na: 1\n----\nb: 2", "", True),
        ("---\na: 1\n---", "\na: 1", "", False),
        ("---\na: 1\n", "", "---\na: 1\n", False),
        ("Text\n---\nMore\n---\n", "", "Text\n---\nMore\n---\n", False),
    ],
)
def test_only_a_block_at_the_top_is_front_matter(text, yaml, body, is_closed):
    parts = split_front_matter(text)
    assert (parts.yaml, parts.body, parts.is_closed) == (yaml, body, is_closed)


@given(st.lists(st.sampled_from(["---", "\n", "\r\n", " ", "a: 1", "-"])).map("".join))
def test_the_parts_are_the_whole_text(rest):
    assert "".join(split_front_matter(f"---{rest}")) == f"---{rest}"
