import json

import pytest

from memtend.review.digest import News
from memtend.review.outcomes import write_outcomes
from memtend.review.queue import inbox
from memtend.review.writes import StagedWrites, look_at
from tests.harness import FACT, RULE, TOKEN

ADD = {"action": "add", "target": "memory", "content": FACT}
DELETE = {"action": "delete", "name": "a", "note": FACT}
NEWER = "a newer Hermes"
RECORDS = [
    ("memory", {"payload": {"action": "merge", "content": FACT}}, NEWER),
    ("memory", {"payload": ADD | {"target": "project"}}, NEWER),
    ("memory", {"payload": {"action": "batch", "operations": [ADD | {"target": "user"}]}}, NEWER),
    ("memory", {"payload": ADD, "provider": "jotter"}, "the provider jotter"),
    ("memory", {"payload": {"tool": "jot", "text": FACT}}, "the tool jot"),
    ("memory", {"payload": {"text": FACT}}, "another program"),
    ("memory", {"facts": [FACT]}, "another program"),
    ("skills", {"payload": {"action": "rename", "name": "a", "to": FACT}}, NEWER),
    ("skills", {"payload": {"action": "batch", "operations": [DELETE, DELETE]}}, NEWER),
]


@pytest.mark.parametrize(("subsystem", "record", "owner"), RECORDS)
def test_it_is_shown_as_it_is_and_left(home, subsystem, record, owner):
    home.write(RULE).gate().skill("a", "One.")
    for name in ("aa", "bb"):
        home.put(f"pending/{subsystem}/{name}.json", json.dumps(record | {"origin": "agent"}))
    before = home.theirs()
    home.run(subsystem, "reject", "--inapplicable")
    home.run(subsystem, "approve", "--clean")
    assert home.run(subsystem, "approve", "aa").code == "ERR_INVALID_WRITE"
    assert home.theirs() == before
    views = [
        home.text("review").out,
        home.text(subsystem, "diff", "aa").out,
        home.run(subsystem, "pending").out,
        str(look_at(home.profile, subsystem, "aa", None)),
        str(write_outcomes(home.profile)),
    ]
    for view in views:
        assert (owner in view, FACT in view, "malformed" in view) == (True, True, False), view
    told = News("p", [], inbox(home.profile).items, ()).digest(())
    assert (f"left for {owner}" in told, FACT in told) == (True, False)
    assert StagedWrites(home.profile, subsystem).reject_as_shown("aa", None).decided == ("aa",)


def test_its_credentials_are_masked(home):
    staged = home.stage("memory", action="merge", parts=[{"text": f"First.\n{TOKEN}"}])
    assert TOKEN not in home.run("memory", "diff", staged).out + home.run("review").out


def test_an_unknown_field_is_a_warning_and_keeps_a_write_out_of_bulk_actions(home):
    home.write(RULE)
    plain = home.stage("memory", **ADD, expires=None)
    home.stage("memory", **ADD, expires="soon")
    home.stage("memory", action="batch", operations=[{"action": "remove", "regex": "N.*y"}])
    warnings = [write["warnings"] for write in home.pending()]
    assert [[w["kind"] for w in found] for found in warnings] == [
        [],
        ["unknown_field"],
        ["unknown_field", "unchecked"],
    ]
    assert "expires" in warnings[1][0]["message"]
    assert home.run("memory", "approve", "--clean").data["decided"] == [plain]
    assert home.run("memory", "reject", "--inapplicable").data["decided"] == []
