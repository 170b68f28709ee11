from datetime import date

import pytest

from memtend.text.dates import find_dates


@pytest.mark.parametrize(
    ("text", "latest"),
    [
        ("on 2026-03-08 at noon", date(2026, 3, 8)),
        ("2026/3/8", date(2026, 3, 8)),
        ("08.03.2026", date(2026, 3, 8)),
        ("03/08/2026", date(2026, 8, 3)),
        ("March 8th, 2026", date(2026, 3, 8)),
        ("8-12 June 2026", date(2026, 6, 12)),
        ("in Feb 2026", date(2026, 2, 28)),
        ("于2026年3月8日完成", date(2026, 3, 8)),
        ("8 марта 2026 г.", date(2026, 3, 8)),
        ("8 de março de 2026", date(2026, 3, 8)),
        ("3月8日", None),
        ("on 8 March", None),
    ],
)
def test_spellings(text, latest):
    assert [mention.latest for mention in find_dates(text)] == [latest]


@pytest.mark.parametrize(
    "text",
    [
        "notes/2026-03-08.md",
        "backup-2026-03-08",
        "`2026-03-08`",
        "2026-13-45",
        "v1.2.3",
        "10.0.1.2026",
    ],
)
def test_names_and_numbers_are_no_dates(text):
    assert find_dates(text) == []
