import pytest

from memtend.judge.passage import Passage, lost_facts


@pytest.mark.parametrize(
    ("original", "new", "lost"),
    [
        ("Wait 15 minutes for port 5433", "Wait 15 min, port 5433", []),
        ("Wait 15 minutes", "Wait 15 seconds", ["15 minutes"]),
        ("Port 543", "Port 5433", ["543"]),
        ("Data is in /srv/data", "Data is in /srv/data/old", ["/srv/data"]),
        ("Use db.example:5432", "Use db.example:6432", ["db.example:5432"]),
        ("Ask Maria on Tuesday", "Ask someone", ["Maria", "Tuesday"]),
        ("Run `make lint` with --fix", "Run the linter", ["make lint", "--fix"]),
        ("Never push, and never merge", "Never push, and merge", ["never"]),
        ("Don't push", "Never push", []),
        ("Deploy only from main", "Deploy from main", ["only"]),
        ("超过200元不要退款", "超过300元退款", ["200 元", "不要"]),
        ("Никогда не удалять логи", "Удалять логи", ["никогда не"]),
        ("Wait one hour, at 6 pm", "Wait 60 min, at 18:00", []),
        ("1. Build. 2. Ship to PostgreSQL", "Build, and ship", ["PostgreSQL"]),
        ("网关端口：8080", "网关用8080端口", []),
        ("Keep the logs of the build, không xóa", "Keep the logs of the build, xóa", ["không"]),
    ],
)
def test_lost_facts(original, new, lost):
    assert lost_facts(Passage(original), Passage(new)) == lost
