from concurrent.futures import ThreadPoolExecutor

from memtend.gate import queue
from tests.harness import FACT, RULE, TOKEN

MOVED = "The wiki is at https://docs.example."


def move_the_wiki(home):
    home.write(FACT, RULE).gate()
    return home.stage("memory", action="replace", old_text="wiki", content=MOVED)


def test_an_approval_takes_its_repeats_along_and_can_be_undone(panel, home, add):
    home.write(FACT).gate()
    first, repeat, other = add(RULE), add(RULE), add("Tea is at four.")
    listed = panel.get("inbox", limit=1).data
    assert (listed["total"], [item["repeats"] for item in listed["items"]]) == (2, [[repeat]])
    done = panel.approve(first).data
    assert (home.entries(), done["decided"]) == ([FACT, RULE], [first, repeat])
    assert [item["id"] for item in panel.get("inbox").data["items"]] == [other]
    assert panel.post("undo", event=done["events"][0]).data["undone"] == done["events"][::-1]
    assert (home.entries(), len(home.pending())) == ([FACT], 3)


def test_a_stale_approval_is_refused_whatever_was_fetched_or_remembered(panel, home):
    which = {"subsystem": "memory", "id": move_the_wiki(home)}
    panel.get("inbox")
    seen = panel.get("write", **which).data["digest"]
    changed = FACT.replace(".example", ".elpmaxe")  # of the same size
    home.write(changed, RULE)
    assert changed in panel.get("write", **which).data["diff"]
    refusal = panel.post("write/approve", **which, digest=seen)
    assert (refusal.status, refusal.code, home.entries()[0]) == (409, "ERR_STALE", changed)
    new = refusal.envelope["data"]
    assert changed in new["diff"]
    assert panel.post("write/approve", **which, digest=new["digest"]).status == 200


def test_fetching_a_diff_does_not_count_as_a_look_for_the_terminal(panel, home):
    record_id = move_the_wiki(home)
    panel.get("inbox")
    home.write(f"{FACT} Ask first.", RULE)
    for route in ("write", "write/text"):
        assert panel.get(route, subsystem="memory", id=record_id).status == 200
    assert panel.get("inbox").data["kinds"] == {"drift": 1, "memory": 1}
    assert panel.get("drift").data["drift"]
    assert home.run("memory", "approve", record_id).code == "ERR_STALE"
    assert home.run("drift", "accept", "MEMORY").code == "ERR_STALE"


def test_of_racing_approvals_one_applies(panel, home, add):
    home.write(FACT).gate()
    which = {"subsystem": "memory", "id": add(RULE)}
    body = which | {"digest": panel.get("write", **which).data["digest"]}
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: panel.post("write/approve", **body), range(6)))
    assert sorted(reply.status for reply in replies) == [200] + [404] * 5
    assert (home.entries(), panel.get("history").data["total"]) == ([FACT, RULE], 1)


def test_the_start_of_an_id_names_no_write(panel, home, add):
    assert panel.post("write/reject", subsystem="memory", id=add(RULE)[:4]).status == 404
    assert len(home.pending()) == 1


def test_an_edit_cannot_store_the_placeholder_of_a_secret(panel, home, add):
    home.write(FACT).gate()
    which = {"subsystem": "memory", "id": add(f"Deploy with {TOKEN} only.")}
    text = panel.get("write/text", **which).data["text"]
    assert panel.approve(which["id"], text=text).code == "ERR_INVALID_WRITE"
    assert f"+{RULE}" in panel.post("write/preview", **which, text=RULE).data["diff"]
    assert panel.approve(which["id"], text=RULE).status == 200
    assert home.entries() == [FACT, RULE]


def test_clean_writes_are_approved_only_as_they_were_shown(panel, home, add):
    home.write(FACT).gate()
    first, second = add(RULE), add("Tea is at four.")
    add(f"Use {TOKEN}.")
    digests = {
        one["write"]["id"]: one["digest"] for one in panel.get("writes/clean").data["writes"]
    }
    assert list(digests) == [first, second]
    record = home.path / f"pending/memory/{second}.json"
    record.write_text(record.read_text().replace("four", "five"))
    home.run("memory", "diff", second)  # someone else's look must not stand in for ours
    add("It came later.")
    done = panel.post("writes/approve-clean", subsystem="memory", digests=digests).data
    assert ([held["id"] for held in done["held"]], home.entries()) == ([second], [FACT, RULE])


def test_drift_is_settled_only_as_it_was_shown(panel, home):
    home.skill("go", "One.\n")
    home.gate()
    assert panel.get("drift").data["drift"] == []
    asset = home.put("skills/go/references/deep/a.md", "Two.\n")
    [seen] = panel.get("drift").data["drift"]
    asset.write_text("Six.\n")
    home.run("drift")
    assert panel.post("drift/accept", id="go", digest=seen["digest"]).code == "ERR_STALE"
    [now] = panel.get("drift").data["drift"]
    assert panel.post("drift/revert", id="go", digest=now["digest"]).data["settled"] == ["go"]
    assert not asset.exists()


def test_the_stream_tells_of_what_is_staged_and_decided_elsewhere(panel, home, add):
    home.write(FACT).gate()
    stream = panel.events()
    assert next(stream) == ("changed", {"waiting": 0})
    news = (event for event in stream if event[0] != "changed")
    ids = [add(RULE), add("Tea is at four."), add("Lunch is early.")]
    assert [(name, item["id"]) for name, item in (next(news) for _ in ids)] == [
        ("approval.requested", record_id) for record_id in ids
    ]
    [event] = home.run("memory", "approve", ids[0]).data["events"]
    resolved = {"kind": "memory", "id": ids[0], "outcome": "approved", "event": event}
    assert next(news) == ("approval.resolved", resolved)
    home.run("memory", "reject", ids[1])
    (home.path / f"pending/memory/{ids[2]}.json").unlink()
    outcomes = {item["id"]: item["outcome"] for _, item in (next(news), next(news))}
    assert outcomes == {ids[1]: "rejected", ids[2]: "gone"}


def test_a_rejection_has_only_its_own_queue_listed_again(panel, home, add, monkeypatch):
    home.write(FACT).skill("go", "One.")
    home.gate().stage("skills", action="patch", name="go", old_string="One", new_string="Two")
    first, _ = add(RULE), add("Tea is at four.")
    monkeypatch.setattr("memtend.review.stamps._TICK_NS", 0)
    panel.get("inbox")
    panel.post("change/reject", kind="memory", id=first)
    listed, list_queue = [], queue.list_queue
    monkeypatch.setattr(queue, "list_queue", lambda *a: listed.append(a[1]) or list_queue(*a))
    assert (panel.get("inbox").data["kinds"], listed) == ({"memory": 1, "skills": 1}, ["memory"])
