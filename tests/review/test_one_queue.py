"""diff, approve and reject take items of every kind, and each decision can be undone."""

import io
import json
import sys
from types import SimpleNamespace

import pytest

from memtend.cli.chat.plain import restored
from tests.corpus.repo import REF
from tests.curate.garden import FILES, LATE
from tests.harness import FACT, HISTORY, RULE, SCRATCH, skill_text
from tests.web.panel import Panel

CALM = {path: text for path, text in FILES.items() if path != LATE}
"""A corpus without a contradiction, which would wait too."""
KINDS = ["drift", "trim", "memory", "skills", "curate"]


@pytest.fixture
def queue(home, repo, monkeypatch):
    """One item of each kind waits."""
    home.write(RULE, HISTORY, SCRATCH).gate()
    repo.commit(CALM).curate()
    home.write("Likes tea.", store="USER")
    ids = {
        "drift": "USER",
        "trim": home.propose()["id"],
        "memory": home.stage("memory", action="add", content=FACT),
        "skills": home.stage("skills", action="create", name="a", content=skill_text("a", "Go.")),
        "curate": REF,
    }

    def run(*words):
        return home.run(*words, "--repo", repo.path)

    def waiting():
        return [item["kind"] for item in run("review").data["items"]]

    def numbers():
        return {item["id"]: item["number"] for item in run("review", "--list").data["items"]}

    def chat(words):
        request = json.dumps({"format": 1, "ask": "chat", "words": words}).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(request)))
        return restored(run("bridge").data["text"])

    return SimpleNamespace(ids=ids, run=run, waiting=waiting, numbers=numbers, chat=chat)


def test_status_and_audit_count_all_that_review_lists(queue):
    assert queue.waiting() == KINDS
    for command in ("status", "audit"):
        counted = queue.run(command).data["queue"]
        assert (counted["size"], counted["branches"]) == (5, 1)


def test_status_survives_a_corpus_that_git_cannot_read(queue, repo):
    (repo.path / ".git/packed-refs").write_text("garbage\n")
    status = queue.run("status").data
    assert status["queue"]["size"] == 4
    assert "branches could not be counted" in status["warnings"][0]


def test_one_diff_shows_every_kind(queue, home, repo):
    shown = queue.run("diff", *queue.ids.values()).data
    assert [(item["kind"], item["id"]) for item in shown["items"]] == list(queue.ids.items())
    for line in ("+Likes tea.", f"-{HISTORY}", f"+{FACT}", "+Go.", "@@ Archive"):
        assert line in shown["diff"]
    page = home.text("diff", *queue.ids.values(), "--repo", repo.path).out
    assert all(f"{id_}  " in page for id_ in queue.ids.values())


def test_mixed_items_are_approved_but_a_trim_never_whole(queue, home, repo):
    queue.run("diff", "USER")
    ran = queue.run("approve", *reversed(queue.ids.values()))
    assert (ran.status, [held["id"] for held in ran.data["held"]]) == (3, [queue.ids["trim"]])
    assert (len(ran.data["events"]), queue.waiting()) == (4, ["trim"])
    assert (home.entries(), repo.sha()) == ([RULE, HISTORY, SCRATCH, FACT], repo.sha(REF))


@pytest.mark.parametrize("kind", KINDS)
def test_a_rejection_is_an_event_that_can_be_undone_and_redone(queue, home, repo, kind):
    before = home.theirs(), repo.sha(REF)
    queue.run("diff", queue.ids[kind])
    [event] = queue.run("reject", queue.ids[kind]).data["events"]
    others = [other for other in KINDS if other != kind]
    assert queue.waiting() == others
    newest = queue.run("log", "--verify").data["events"][0]
    assert (newest["id"], newest["by"]["surface"]) == (event, "cli")
    undone = queue.run("undo").data
    assert (undone["undone"], queue.waiting()) == ([event], KINDS)
    assert (home.theirs(), repo.sha(REF)) == before
    assert queue.run("undo", undone["events"][0]).status == 0
    assert queue.waiting() == others


@pytest.mark.parametrize("kind", ["drift", "memory", "skills", "curate"])
def test_an_approval_is_bound_to_its_digest(queue, kind):
    digest = queue.run("diff", queue.ids[kind]).data["digest"]
    for wrong in ("0" * 64, digest[:3], ""):
        refused = queue.run("approve", queue.ids[kind], "--expect", wrong)
        assert (refused.code, refused.data["held"][0]["id"]) == ("ERR_STALE", queue.ids[kind])
    assert queue.run("approve", queue.ids[kind], "--expect", digest[:12]).status == 0
    assert kind not in queue.waiting()


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_an_outside_change_is_not_decided_unseen(queue, verb):
    refused = queue.run(verb, "USER")
    assert (refused.code, "+Likes tea." in refused.data["diff"]) == ("ERR_STALE", True)
    assert queue.waiting() == KINDS


def test_a_wrong_id_among_several_decides_nothing(queue, home):
    home.stage("memory", action="add", content="Be brief.")
    home.put("pending/memory/1fffffff.json", "{}")
    for words in (["nothing"], ["1"], [","], [REF, "--expect", "0" * 64]):
        ran = queue.run("approve", *([] if words == [","] else [queue.ids["skills"]]), *words)
        assert ran.status in (1, 2)
        assert "skills" in queue.waiting()


def test_the_start_of_an_id_is_enough_in_any_case(queue):
    decided = queue.run("reject", f"CURATE/p,{queue.ids['memory'][:6]}").data["decided"]
    assert decided == [queue.ids["memory"], REF]


def test_one_undo_takes_back_an_answer_with_its_rejection_of_the_rest(home):
    home.write(RULE, HISTORY, SCRATCH).propose()
    answered = home.apply("apply MEMORY 2, reject all").data
    assert len(answered["events"]) == 1
    assert home.apply("MEMORY 3").code == "ERR_STALE"
    assert set(home.run("undo").data["undone"]) == {*answered["events"], answered["rejection"]}
    assert (home.apply("MEMORY 3").status, home.entries()) == (0, [RULE, HISTORY])


def test_a_proposal_that_an_earlier_release_closed_stays_closed(home):
    proposal = home.write(RULE, HISTORY).propose()["id"]
    path = home.profile.state / "choices.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"rejectedProposals": [proposal]}))
    assert (home.run("review").data["items"], home.apply("MEMORY 2").code) == ([], "ERR_STALE")


def test_a_discard_is_not_undone_over_a_new_branch_or_without_its_commit(repo):
    repo.commit(CALM).curate()
    event = repo.run("curate", "discard", REF).data["event"]
    repo.git("branch", REF)
    assert (repo.run("undo", event).code, repo.sha(REF)) == ("ERR_STALE", repo.sha())
    repo.git("branch", "-D", REF)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert repo.run("undo", event).code == "ERR_NOT_FOUND"


def test_an_id_that_two_kinds_share_decides_neither(queue, home):
    shared = queue.ids["memory"]
    home.put(f"pending/skills/{shared}.json", "{}")
    refused = queue.run("reject", shared)
    assert (refused.code, "memory" in queue.waiting()) == ("ERR_NOT_FOUND", True)


def test_a_number_names_an_item_of_any_kind(queue, home, repo):
    assert queue.numbers() == dict(zip(queue.ids.values(), range(1, 6), strict=True))
    assert "#5" in home.text("review", "--list", "--repo", repo.path).out
    shown = queue.run("diff", "#1", "#2,#3", "#4", "#5").data["items"]
    assert [item["id"] for item in shown] == list(queue.ids.values())
    assert queue.run("approve", "#3", "#5").data["decided"] == [queue.ids["memory"], REF]
    assert queue.run("reject", "#1", "#4").data["decided"] == ["USER", queue.ids["skills"]]


def test_a_number_never_comes_to_mean_another_item(queue, home):
    queue.numbers()
    queue.run("diff", "#1"), queue.run("reject", "#1", "#3")
    home.write("Likes coffee.", store="USER")
    later = home.stage("memory", action="add", content="Be brief.")
    for _ in ("before the next listing", "after it"):
        for number in ("#1", "#3", "#0", "#99"):
            assert queue.run("approve", number).code == "ERR_NOT_FOUND"
        numbers = queue.numbers()
    assert (numbers["USER"], numbers[later], numbers[REF]) == (6, 7, 5)


@pytest.mark.parametrize("text", ["{", '{"format": 2}'])
def test_numbers_that_cannot_be_read_are_not_started_anew(queue, home, text):
    queue.numbers()
    (home.profile.state / "numbers.json").write_text(text)
    assert set(queue.numbers().values()) == {None}
    assert queue.run("reject", "#3").code == "ERR_STORAGE"
    assert queue.run("reject", queue.ids["memory"]).status == 0


def test_a_corpus_alone_has_numbers_too(repo):
    repo.commit(CALM).curate()
    assert repo.run("review").data["items"][0]["number"] == 1
    assert repo.run("reject", "#1").data["decided"] == [REF]
    assert repo.git("status", "--porcelain") == ""


def test_the_chat_decides_several_kinds_at_once(queue):
    assert "#3" in queue.chat("list")
    shown = queue.chat(f"diff USER #3 {REF}")
    assert all(line in shown for line in ("+Likes tea.", f"+{FACT}", "@@ Archive"))
    queue.chat(f"approve USER {queue.ids['skills']}")
    assert queue.waiting() == ["trim", "memory", "curate"]
    queue.chat(f"reject #3 {REF} not wanted")
    assert queue.waiting() == ["trim"]
    assert "no longer waits" in queue.chat("approve #3")


def test_the_chat_tells_an_entry_from_an_item_and_an_id_from_a_reason(queue, home):
    assert "applied" in queue.chat("approve #2")  # no item has been listed with that number
    assert home.entries() == [RULE, SCRATCH]
    queue.chat("diff USER")
    queue.chat("reject USER 1"), queue.chat(f"reject {queue.ids['memory']} USER said no")
    assert home.entries("USER") == ["Likes tea."]
    assert queue.run("log").data["events"][0]["reason"] == "USER said no"
    queue.chat("reject USER")
    assert "drift" not in queue.waiting()


@pytest.fixture
def panel(queue, home, repo):
    started = Panel(home.profile, repo.path)
    yield started
    started.stop()


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_the_panel_decides_every_kind_by_the_same_routes(queue, panel, verb):
    for item in panel.get("inbox").data["items"]:
        which = {"kind": item["kind"], "id": item["id"]}
        shown = panel.get("change", **which).data
        assert (bool(shown["diff"]), shown["canApprove"]) == (True, not item["byEntry"])
        stale = panel.post("change/approve", **which, digest="0" * 64)
        assert stale.code == ("ERR_HELD" if item["byEntry"] else "ERR_STALE")
        if verb == "reject" or shown["canApprove"]:
            done = panel.post(f"change/{verb}", **which, digest=shown["digest"]).data
            assert done["decided"] == [item["id"]]
            assert panel.get("change", **which).status == 404
    assert queue.waiting() == (["trim"] if verb == "approve" else [])


@pytest.mark.parametrize("kind", ["drift", "curate"])
def test_the_panel_reverts_or_discards_only_with_the_digest_shown(queue, panel, kind):
    which = {"kind": kind, "id": queue.ids[kind]}
    queue.run("diff", queue.ids[kind])  # what a terminal has seen does not count for the page
    assert panel.post("change/reject", **which).code == "ERR_INVALID_FLAG"
    assert panel.post("change/reject", **which, digest="0" * 64).code == "ERR_STALE"
    assert queue.waiting() == KINDS


def test_only_a_write_can_be_reworded(queue, panel, home):
    def reword(kind):
        shown = panel.get("change", kind=kind, id=queue.ids[kind]).data
        given = {"kind": kind, "id": queue.ids[kind], "digest": shown["digest"], "text": "Mine."}
        return shown["canReword"], panel.post("change/approve", **given).status

    assert [reword(kind) for kind in ("drift", "curate", "memory")] == [
        (False, 422),
        (False, 422),
        (True, 200),
    ]
    assert home.entries()[-1] == "Mine."


def test_the_walk_offers_each_item_its_own_verbs(queue, home, repo, monkeypatch):
    asked = []

    def choose(*options, **_):
        asked.append(options[:2])
        return {"yes": "no", "apply": "finish"}.get(options[0], options[0])

    monkeypatch.setattr("memtend.cli.call.Call.can_ask", True)
    monkeypatch.setattr("memtend.cli.ask.by_key", choose)
    assert "The gate passes: MRR " in home.text("review", "--repo", repo.path).out
    monkeypatch.setattr("memtend.cli.call.Call.can_ask", False)
    assert {("accept", "revert"), ("approve", "reject"), ("merge", "discard")} <= set(asked)
    assert (queue.waiting(), repo.sha()) == (["trim"], repo.sha(REF))
