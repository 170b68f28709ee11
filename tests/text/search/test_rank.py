import pytest

from memtend.text.search.rank import rank

TEXTS = [
    "Backups run nightly",
    "The staging port is 5433",
    "华东仓库存接口",
    "Настройки сервера",
    "---",
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("backup running", 0),
        ("STAGING ports", 1),
        ("库存", 2),
        ("仓", 2),
        ("сервер", 3),
        ("---", 4),
    ],
)
def test_finds_other_forms_of_a_word_in_any_script(query, best):
    assert rank(query, TEXTS, 5)[0] == best


def test_a_query_is_text_and_not_syntax():
    assert rank('port:(5433 AND "', TEXTS, 5) == [1]
    assert rank("zebra", TEXTS, 5) == []
