import json

import pytest


@pytest.mark.parametrize("field", ["created_at", "last_used_at", "last_viewed_at"])
@pytest.mark.parametrize("time", [1789000000.5, "1790101012345", "last week", "", [], "1970-01-01"])
def test_a_time_that_cannot_be_read_never_counts_as_unused(home, field, time):
    old = {"created_by": "agent", "created_at": "2025-01-01"}
    home.put("skills/.usage.json", json.dumps({"idle": old, "busy": old | {field: time}}))
    for name in ("idle", "busy"):
        home.skill(name, "Do it.")
    swept = home.run("skills", "sweep", "--force").data
    assert [change["name"] for change in swept["changes"]] == ["idle"]
    assert swept["warnings"] == ["busy stays: a time of its use in .usage.json cannot be read."]
