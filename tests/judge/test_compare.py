import pytest

from memtend.judge.compare import lost_facts
from memtend.judge.passage import Passage


@pytest.mark.parametrize(
    ("original", "new", "lost"),
    [
        ("Wait 15 minutes for port 5433", "Wait 15 min, port 5433", []),
        ("Wait 15 minutes", "Wait 15 seconds", ["15 minutes"]),
        ("Port 543", "Port 5433", ["543"]),
        ("Data is in /srv/data", "Data is in /srv/data/old", ["/srv/data"]),
        ("Use db.example:5432", "Use db.example:6432", ["db.example:5432"]),
        ("Ask Maria on Tuesday", "Ask someone", ["Maria", "tuesday"]),
        ("Run `make lint` with --fix", "Run the linter", ["--fix", "make lint"]),
        ("Never push, and never merge", "Never push, and merge", ["never"]),
        ("Don't push", "Never push", []),
        ("Deploy only from main", "Deploy from main", ["only"]),
        ("超过200元不要退款", "超过300元退款", ["200 元", "不"]),
        ("Никогда не удалять логи", "Удалять логи", ["никогда", "не"]),
    ],
)
def test_lost_facts(original, new, lost):
    assert lost_facts(Passage(original), Passage(new)) == lost
