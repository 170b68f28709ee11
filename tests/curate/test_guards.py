import pytest

from tests.corpus.repo import record
from tests.curate import garden as g
from tests.curate.garden import op, propose
from tests.harness import TOKEN

NEW = "resources/pump/new.html"


def put(claim, body="", supersedes=()):
    return op("put", NEW, html=record(claim, body, links=[("supersedes", p) for p in supersedes]))


@pytest.mark.parametrize(
    ("operations", "kind"),
    [
        ([op("archive", g.LATE)], "contradiction"),
        ([op("link", g.EARLY, rel="supersedes", href=f"/{g.LATE}")], "contradiction"),
        (
            [
                put("Watering starts at 05:30 or 06:15.", "", [g.EARLY, g.LATE]),
                op("archive", g.LATE),
            ],
            "contradiction",
        ),
        ([op("archive", g.PERSON)], "protected"),
        ([op("archive", g.TASK)], "protected"),
        ([op("move", g.TASK, to="areas/oil.html")], "protected"),
        ([op("unlink", g.PERSON, rel="supports", href="/areas/no.html")], "protected"),
        ([op("link", g.KEY, rel="supersedes", href=f"/{g.TASK}")], "protected"),
        ([op("archive", g.FULL)], "fact-loss"),
        ([op("archive", g.FULL), op("archive", g.THIN)], "fact-loss"),
        ([put("Buses take route 12."), op("archive", g.KEY)], "fact-loss"),
        (
            [put("Take care with the pump at 2 °C.", "", [g.FROST]), op("archive", g.FROST)],
            "fact-loss",
        ),
        ([put(f"The token is {TOKEN}.")], "format"),
    ],
)
def test_what_the_charter_asks_is_enforced(garden, play, operations, kind):
    ran, [answer] = play(propose(*operations))
    assert (answer["appended"], answer["violations"][0]["kind"], ran.data["commit"]) == (
        0,
        kind,
        None,
    )
    if kind != "fact-loss":
        assert (
            play(propose(*operations), flags=["--allow-loss", "--resume"])[0].data["commit"] is None
        )


@pytest.mark.parametrize(
    "operations",
    [
        [op("archive", g.THIN)],
        [op("archive", g.OLD)],
        [op("archive", g.QUESTION)],
        [op("label", g.PERSON, entity="person:ada"), op("label", g.TASK, entity="place:gate")],
        [op("move", g.FROST, to="areas/frost.html"), op("move", g.LATE, to="areas/late.html")],
        [put("The key hangs on hook 12, by the door.", "", [g.KEY]), op("archive", g.KEY)],
        [put("The start of watering is 06:15.", "Logged."), op("archive", g.LATE)],
    ],
)
def test_what_is_allowed(garden, play, operations):
    ran, [answer] = play(propose(*operations))
    assert (answer["violations"], ran.data["outcome"]) == ([], "committed")


def test_a_later_proposal_cannot_archive_the_record_that_an_earlier_one_relied_on(garden, play):
    _, answers = play(propose(op("archive", g.THIN)), propose(op("archive", g.FULL)))
    assert [answer["appended"] for answer in answers] == [1, 0]


def test_records_that_supersede_each_other_are_not_settled(repo, play):
    a, b = "areas/a.html", "areas/b.html"
    repo.commit(
        {
            a: record("Bin 4 leaks.", links=[("supersedes", b)]),
            b: record("Tap 7 drips.", links=[("supersedes", a)]),
        }
    )
    assert play(propose(op("archive", a), op("archive", b)))[0].data["commit"] is None


def test_a_contradicts_link_stays(garden, play):
    link = op("link", g.KEY, rel="contradicts", href=f"/{g.FROST}")
    play(propose(link))
    _, answers = play(
        propose(link | {"kind": "unlink"}),
        propose(op("archive", g.FROST)),
        flags=["--resume", "--allow-loss"],
    )
    assert [answer["violations"][0]["kind"] for answer in answers] == ["contradiction"] * 2


def test_an_allowed_loss_is_listed(garden, play):
    ran, _ = play(propose(op("archive", g.FULL)), flags=["--allow-loss"])
    assert ran.data["losses"] == [{"path": g.FULL, "facts": ["8080"]}]
    assert f"{g.FULL}: 8080" in ran.data["report"]


@pytest.mark.parametrize(
    ("old", "other", "lost"),
    [
        (record("Holds last twenty minutes."), record("Holds last a while."), "twenty minutes"),
        (record("The door code is 4411."), record("The door has a code."), "a credential"),
        (record("SSH is on.", title="SSH on db-01"), record("SSH is on.", "Yes."), "db-01"),
        (
            record("The upload limit of the photo shop is 25 MB."),
            record("The upload limit of the video shop is 25 MB."),
            "25 MB",
        ),
    ],
    ids=range(4),
)
def test_what_counts_as_a_lost_fact(repo, play, old, other, lost):
    repo.commit({"areas/old.html": old, "areas/other.html": other})
    _, [answer] = play(propose(op("archive", "areas/old.html")))
    assert answer["violations"][0]["reasons"][0].lower().count(f": {lost.lower()}")
