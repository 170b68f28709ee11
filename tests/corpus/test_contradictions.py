"""A corpus's contradictions wait in the queue, and one answer settles each."""

import random
from itertools import combinations

import pytest

from memtend.core.errors import MemtendError
from memtend.corpus import loading
from memtend.corpus.store import Corpus
from memtend.review.queue import ReviewQueue
from tests.corpus.repo import REF, record

OLD, NEW, GUIDE = "areas/pier/old.html", "areas/pier/new.html", "areas/pier/guide.html"
DETAIL = "Sounded at low tide. " * 150 + "Signed by the harbour master."
KEY = "ghp_" + "a1B2c3D4e5F6" * 3


def depth(metres, month, body="", **more):
    claim = f"The depth of berth four is {metres} metres."
    return record(claim, body, created=f"2026-{month:02}-01T08:00:00Z", **more)


def ids(repo):
    return repo.waiting("contradiction")


def active(repo):
    return {path for path in repo.files() if not path.startswith("archive/")}


def kind(repo):
    return ReviewQueue(None, Corpus(repo.path)).kind_of("contradiction", "")


@pytest.fixture
def pier(repo):
    return repo.commit(
        {
            OLD: depth(9, 1, DETAIL),
            NEW: depth(11, 2, links=[("contradicts", OLD)]),
            GUIDE: record("Ask before mooring.", links=[("supports", OLD)]),
        }
    )


def test_it_is_listed_counted_and_shown_in_full(pier, home):
    [item] = pier.run("review", "--list").data["items"]
    assert (item["advice"], "2026-02-01" in item["reason"]) == ("ask", True)
    assert home.run("status", "--repo", pier.path).data["queue"]["size"] == 1
    diff = pier.run("diff", item["id"]).data["diff"]
    assert f"@@ Stays: {NEW}, written 2026-02-01" in diff
    assert f"@@ Goes: {OLD}, written 2026-01-01" in diff
    assert DETAIL in diff


def test_approving_supersedes_the_older_and_one_undo_asks_again(pier):
    tree, [id_] = pier.sha("main^{tree}"), ids(pier)
    [event] = pier.run("approve", id_).data["events"]
    [slot] = pier.files() - active(pier)
    assert (active(pier), ids(pier)) == ({NEW, GUIDE}, [])
    assert (pier.links(NEW), pier.links(GUIDE)) == ({("supersedes", slot)}, {("supports", slot)})
    logged = pier.run("log").data["events"][0]
    assert (logged["id"], logged["action"]) == (event, "contradiction.approve")
    assert pier.run("undo").data["undone"] == [event]
    assert (pier.sha("main^{tree}"), ids(pier)) == (tree, [id_])


def test_the_other_one_is_kept_by_naming_the_one_that_goes(pier):
    [id_] = ids(pier)
    with pytest.raises(MemtendError, match="neither"):
        kind(pier).approve_as_shown(id_, None, replacing=GUIDE)
    assert f"@@ Goes: {NEW}" in kind(pier).replacement(id_, NEW)
    shown = kind(pier).look(id_)
    kind(pier).approve_as_shown(id_, shown.digest, replacing=shown.contradicted.name)
    assert active(pier) == {OLD, GUIDE}
    assert [rel for rel, _ in pier.links(OLD)] == ["supersedes"]


@pytest.mark.parametrize("links", [[("contradicts", OLD)], []])
def test_two_that_are_both_true_are_not_asked_about_again(repo, links):
    repo.commit({OLD: depth(9, 1), NEW: depth(11, 2, links=links)}).curate()
    [id_] = ids(repo)
    repo.run("reject", id_, "--reason", f"Two tides\n{KEY}")
    assert (active(repo), repo.links(NEW), ids(repo)) == ({OLD, NEW}, set(), [])
    assert "Two tides" in repo.run("log").data["events"][0]["reason"]
    assert KEY not in repo.git("log") + Corpus(repo.path).landings.read_text()
    repo.curate(ref="curate/later")
    assert ids(repo) == []
    repo.run("undo")
    assert ids(repo) == [id_]


def test_an_answer_is_bound_to_what_was_shown(pier):
    [id_] = ids(pier)
    digest, stale = pier.run("diff", id_).data["digest"], kind(pier)
    stale.changes()
    pier.commit({OLD: depth(9, 1, DETAIL, title="Another title")})
    assert pier.run("approve", id_, "--expect", digest).code == "ERR_STALE"
    for edited in (depth(9, 1, "Dredged since."), depth(9, 3, DETAIL)):
        before = pier.commit({OLD: edited}).sha()
        with pytest.raises(MemtendError, match="no longer waits"):
            stale.approve([id_])
        assert pier.sha() == before


def test_what_a_run_finds_follows_a_record_that_moves(repo):
    repo.commit({OLD: depth(9, 1), NEW: depth(11, 2)})
    repo.curate("--dry-run")
    assert ids(repo) == []
    repo.curate()
    [id_] = ids(repo)
    repo.commit({OLD: None, GUIDE: depth(9, 1)})
    assert (repo.run("approve", id_).status, active(repo)) == (0, {NEW})


def test_a_collapse_finds_those_in_the_detail_and_a_canonical_inherits_its_side(repo):
    claim, again = "The pump is serviced in spring.", "areas/pier/again.html"
    repo.commit(
        {
            "areas/a.html": record(claim, "The pump must be drained first."),
            "areas/b.html": record(claim, "The pump must not be drained first."),
            OLD: depth(9, 1, "Sounded by lead line."),
            again: depth(9, 1, "Sounded at noon."),
            NEW: depth(11, 2),
        }
    )
    repo.run("curate", "collapse", "--model", "fake", "--ref", REF)
    assert len(ids(repo)) == 3
    repo.merge()
    assert (len(ids(repo)), active(repo) & {OLD, again}) == (2, set())


def test_of_two_writes_in_one_second_the_later_is_suggested(repo):
    repo.run("corpus", "init")
    for title, port in (("Z", "Dover"), ("A", "Calais")):
        repo.run("corpus", "write", "--title", title, "--claim", f"The ferry port is {port}.")
    repo.run("approve", *ids(repo))
    assert active(repo) == {"areas/inbox/a.html"}


def test_a_superseded_archived_or_missing_rival_is_none(repo):
    rivals = [("contradicts", path) for path in (OLD, NEW, "archive/2026/x.html", "areas/no.html")]
    files = {OLD: depth(9, 1), NEW: depth(11, 2, links=[*rivals, ("supersedes", OLD)])}
    assert ids(repo.commit(files | {"archive/2026/x.html": depth(7, 1)})) == []


def test_a_count_loads_no_record_until_the_commit_moves(pier, monkeypatch):
    expected = ids(pier)
    Corpus(pier.path).contradictions.write_text("{")
    assert ids(pier) == expected
    monkeypatch.delattr(loading, "load_and_remember")
    assert list(kind(pier).since()) == expected


def test_a_crowded_slot_is_not_paired_all_round(repo):
    repo.commit({f"areas/{n}.html": depth(n, 1) for n in range(40)}).curate()
    assert 39 <= len(ids(repo)) <= 3 * 40


def test_any_answers_end_the_questions_and_as_many_undos_bring_them_back(repo):
    chance, paths = random.Random(4), [f"areas/{n}.html" for n in range(5)]
    links = {path: [] for path in paths}
    for pair in combinations(paths, 2):
        holder, target = chance.sample(pair, 2)
        links[holder].append(("contradicts", target))
    repo.commit({p: depth(n, chance.randint(1, 3), links=links[p]) for n, p in enumerate(paths)})
    tree, asked, answers = repo.sha("main^{tree}"), ids(repo), 0
    while left := ids(repo):
        assert repo.run(chance.choice(["approve", "reject"]), chance.choice(left)).status == 0
        assert repo.run("corpus", "check").data["problems"] == []
        answers += 1
    for _ in range(answers):
        assert repo.run("undo").status == 0
    assert (len(asked), repo.sha("main^{tree}"), ids(repo)) == (10, tree, asked)


def test_a_credential_is_hidden_before_a_claim_is_cut(repo):
    def claim(last):
        return f"The gate of {'the north pier and ' * 3}the yard opens with {KEY} {last}."

    repo.commit(
        {OLD: record(claim("now")), NEW: record(claim("soon"), links=[("contradicts", OLD)])}
    )
    [id_] = ids(repo)
    said = [
        repo.run(*words).out for words in (["review"], ["diff", id_], ["approve", id_], ["log"])
    ]
    saved = [path.read_text() for path in Corpus(repo.path).state.glob("*.json*")]
    assert KEY[:8] not in "".join([*said, *saved, repo.git("log")])
