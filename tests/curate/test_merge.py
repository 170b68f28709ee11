from pathlib import Path

import pytest

from memtend.curate import merge
from tests.corpus.repo import REF, Repo, record
from tests.curate import garden as g
from tests.curate.garden import FILES, op, propose

ELSEWHERE = {"areas/later.html": record("Written in the meantime.")}


def test_a_fast_forward_and_its_undo(garden):
    before, tree = garden.sha(), garden.sha("main^{tree}")
    tip = garden.curate().data["commit"]
    items = garden.run("review").data["items"]
    assert (items[0]["id"], [i["kind"] for i in items]) == (REF, ["curate", "contradiction"])
    (garden.path / g.TASK).write_text("My own edit")
    data = garden.merge("--strict").data
    assert (data["from"], data["to"], data["replayed"], data["worktreeSynced"]) == (
        before,
        tip,
        None,
        True,
    )
    assert (data["gate"]["passed"], data["gate"]["probes"], data["gate"]["orphaned"]) == (
        True,
        10,
        [],
    )
    assert (garden.git("status", "--porcelain"), garden.waiting()) == (f"M {g.TASK}", [])
    assert (garden.merge().data["moved"], garden.merge().data["snapshot"]) == (False, None)
    assert [event["action"] for event in garden.run("log").data["events"]] == ["curate.merge"]
    assert garden.run("undo").data["undone"] == [data["event"]]
    assert (garden.sha("main^{tree}"), garden.sha("main^"), garden.run("undo").code) == (
        tree,
        tip,
        "ERR_NOT_FOUND",
    )


def test_undo_takes_the_last_change_of_either_store_and_never_a_later_edit(garden, home):
    home.run("memory", "add", "A fact.")
    garden.curate()
    garden.merge()
    garden.commit({g.FULL: FILES[g.FULL].replace("8080", "8081")})
    assert home.run("undo", "--repo", garden.path).code == "ERR_STALE"
    garden.git("revert", "--no-edit", "HEAD")
    home.run("undo", "--repo", garden.path)
    assert (g.THIN in garden.files(), home.entries()) == (True, ["A fact."])
    home.run("undo", "--repo", garden.path)
    assert not home.file().exists()


def test_a_replay_keeps_both_sides_work(garden, play):
    tip = play(
        propose(op("archive", g.THIN), op("link", g.FULL, rel="supersedes", href=f"/{g.THIN}"))
    )[0].data["commit"]
    slot = next(path for path in garden.files(REF) if path.endswith(g.THIN))
    linking = record("Points at it.", links=[("supports", g.THIN)])
    labelled = FILES[g.THIN].replace("</head>", '<meta name="memhtml-tag" content="x">\n</head>')
    target = garden.commit(
        {"areas/later.html": linking, slot: record("Squatter."), g.THIN: labelled}
    ).sha()
    assert garden.run("curate", "show", REF).data["landing"] == "replay"
    data = garden.merge().data
    second = slot.replace("/areas", ".2/areas")
    assert data["replayed"] | {"base": ""} == {
        "base": "",
        "ops": 4,
        "attempts": 1,
        "originalTip": tip,
    }
    assert (garden.sha(REF), garden.sha("main^"), data["gate"]["landed"]) == (
        garden.sha(),
        target,
        garden.sha(),
    )
    assert (
        garden.git("log", "-1", "--format=%s")
        == f"memhtml(curate): Done (replayed onto {target[:7]})"
    )
    assert (garden.links(g.FULL), garden.links("areas/later.html")) == (
        {("supersedes", second)},
        {("supports", second)},
    )
    assert (garden.read(second)["tags"], garden.git("status", "--porcelain")) == (["x"], "")


def test_two_passes_that_did_the_same_do_not_collide(garden):
    garden.curate()
    garden.curate(ref="curate/other")
    garden.commit(ELSEWHERE).merge(ref="curate/other")
    tree = garden.sha("main^{tree}")
    assert (garden.merge().data["replayed"]["ops"], garden.sha("main^{tree}")) == (0, tree)


LINKED = FILES[g.TASK].replace(
    "</head>", f'<link rel="memhtml-supports" href="/{g.LATE}">\n</head>'
)


@pytest.mark.parametrize(
    ("branch", "target", "named"),
    [
        ({g.KEY: FILES[g.KEY].replace("12.</mark>", "13.</mark>")}, ELSEWHERE, g.KEY),
        ({g.KEY: FILES[g.KEY].replace("<title>", "<title>Re: ")}, ELSEWHERE, g.KEY),
        ({g.KEY: None}, ELSEWHERE, g.KEY),
        ({"notes.txt": "Hello"}, ELSEWHERE, "notes.txt"),
        ({"areas/mine.html": ELSEWHERE["areas/later.html"]}, ELSEWHERE, "areas/mine.html"),
        ({"areas/later.html": record("Mine.")}, ELSEWHERE, "areas/later.html"),
        ({g.TASK: LINKED}, {g.LATE: None}, g.LATE),
        ({g.KEY: "<p>Broken"}, None, g.KEY),
    ],
)
def test_what_cannot_land_is_named_and_moves_nothing(garden, branch, target, named):
    garden.commit(branch, on=REF)
    refs = (garden.commit(target) if target else garden).git("for-each-ref")
    ran = garden.merge("--skip-gate")
    assert (ran.status, ran.code, garden.git("for-each-ref")) == (1, "ERR_INVALID_MEMORY", refs)
    assert named in ran.envelope["error"]


@pytest.mark.parametrize("path", [g.THIN, "resources/pump/frost.html"])
def test_uncommitted_work_in_the_way_stops_it(garden, path):
    garden.curate()
    (garden.path / path).write_text("Mine")
    before = garden.sha()
    assert (garden.merge().code, garden.sha()) == ("ERR_DIRTY_TREE", before)
    assert (
        (garden.path / path).read_text(),
        len(garden.git("status", "--porcelain").split("\n")),
    ) == ("Mine", 1)


def test_a_gate_that_truly_fails(garden):
    decoy = "The key hangs on hook 12."
    garden.commit(
        {f"areas/{n}.html": record(decoy, f"{decoy} " * (n + 1)) for n in range(11)}, on=REF
    )
    before, ran = garden.sha(), garden.merge()
    assert (ran.status, ran.code, garden.sha()) == (1, "ERR_DISCRIMINATION_FAILED", before)
    gate = ran.data["gate"]
    assert (gate["inversionsBefore"], gate["inversions"], gate["mrr"] < gate["floor"]) == (
        0,
        1,
        True,
    )
    assert f"from {gate['mrrBefore']} to {gate['mrr']}" in ran.envelope["error"]
    skipped = garden.merge("--skip-gate")
    assert (skipped.data["gate"], "skipped" in skipped.err) == (
        {"ran": False, "passed": None},
        True,
    )


def test_a_superseded_record_that_outranks_its_successor_is_an_inversion(repo):
    new = record("Hours changed lately, for a number of reasons.", title="Shed hours")
    repo.commit({"areas/old.html": record("Shed hours, shed hours."), "areas/new.html": new})
    link = '<link rel="memhtml-supersedes" href="/areas/old.html">\n</head>'
    gate = (
        repo.commit({"areas/new.html": new.replace("</head>", link)}, on=REF).merge().data["gate"]
    )
    assert (gate["passed"], gate["inversions"], gate["mrr"]) == (False, 1, gate["mrrBefore"])


def test_an_orphan_is_reported_and_fails_a_strict_merge(garden, play):
    play(
        propose(op("archive", g.KEY), op("archive", g.THIN), op("archive", g.QUESTION)),
        flags=["--allow-loss"],
    )
    assert garden.merge("--strict").code == "ERR_DISCRIMINATION_FAILED"
    assert garden.merge().data["gate"]["orphaned"] == [g.KEY]


@pytest.mark.parametrize("is_replay", [False, True])
def test_a_writer_who_gets_there_first(garden, monkeypatch, is_replay):
    garden.curate()
    garden.commit(ELSEWHERE) if is_replay else None
    judge = merge.judge_landing

    def overtaken(*arguments, **options):
        if "areas/race.html" not in garden.files():
            garden.commit({"areas/race.html": record("First.")})
        return judge(*arguments, **options)

    monkeypatch.setattr(merge, "judge_landing", overtaken)
    ran = garden.merge()
    assert ran.data["replayed"]["attempts"] == 2 if is_replay else ran.code == "ERR_INVALID_MEMORY"
    assert ("areas/race.html" in garden.files(), g.THIN in garden.files()) == (True, not is_replay)
    assert garden.git("status", "--porcelain") == ""


def test_show_and_discard(garden):
    tip = garden.curate().data["commit"]
    shown = garden.run("curate", "show", REF).data
    assert [step["words"] for step in shown["operations"][:2]] == [
        "Archive “Pump address”, which “The address of the pump is 10.4.0.17.” supersedes.",
        "Move “Never run the pump below 2 °C.” to resources/pump/. 1 link follows it.",
    ]
    assert (
        len(shown["operations"]),
        shown["gate"]["passed"],
        "contradictions: 1" in shown["report"],
    ) == (5, True, True)
    assert garden.merge("--expect", garden.sha()).code == "ERR_STALE"
    assert garden.run("curate", "discard", REF, "--expect", tip).status == 0
    assert (garden.merge().code, garden.curate().status) == ("ERR_INVALID_MEMORY", 0)


@pytest.mark.parametrize("layout", ["master", "bare", "linked", "sha256"])
def test_repositories_as_people_have_them(tmp_path, layout):
    source = Repo(tmp_path / "source", *["--object-format=sha256"] * (layout == "sha256")).commit(
        FILES
    )
    repo = source
    if layout == "master":
        source.git("branch", "-m", "master")
    elif layout == "linked":
        source.git("worktree", "add", "-q", "-b", "side", tmp_path / "linked")
        repo = Repo(tmp_path / "linked")
    elif layout == "bare":
        source.git("clone", "-q", "--bare", ".", tmp_path / "bare")
        source.path = tmp_path / "bare"
    repo.curate()
    assert repo.run("corpus", "write", "--title", "A", "--claim", "New.").status == 0
    data = repo.merge().data
    assert (data["worktreeSynced"], g.THIN in source.files("HEAD")) == (layout != "bare", False)
    assert layout == "bare" or source.git("status", "--porcelain") == ""
    assert repo.curate("--resume").data["head"]["source"] == "snapshot"
    assert {p["kind"] for p in repo.run("corpus", "check").data["problems"]} == {
        "invalid",
        "dangling",
    }


def test_two_passes_cannot_each_archive_the_duplicate_that_the_other_kept(repo, play):
    repo.commit({f"areas/{n}.html": record("The port of it is 8443.", n) for n in "ab"})
    for name in "ab":
        play(propose(op("archive", f"areas/{name}.html")), ref=f"curate/{name}")
    assert repo.merge(ref="curate/a").status == 0
    assert "areas/b.html: 8443" in repo.merge(ref="curate/b").envelope["error"]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_fast_forward_keeps_the_snapshot_of_the_run_unless_it_is_damaged(garden, is_damaged):
    saved = garden.curate().data["snapshot"]
    file = Path(saved["path"])
    if is_damaged:
        file.write_bytes(b"damaged")
    before = file.stat().st_ino
    assert garden.merge().data["snapshot"] | {"ms": 0} == saved | {"ms": 0}
    assert (file.stat().st_ino != before) == is_damaged


@pytest.mark.parametrize("is_replay", [False, True])
def test_a_branch_whose_merge_is_undone_waits_again(garden, is_replay):
    garden.curate()
    if is_replay:
        garden.commit({"areas/later.html": record("Later.")})
    shown = garden.run("curate", "show", REF).data
    assert shown["intoTip"] == garden.sha()
    garden.merge()
    merged = garden.sha("main^{tree}")
    [undo] = garden.run("undo").data["events"]
    again = garden.run("curate", "show", REF).data
    assert (garden.waiting(), again["ops"], again["report"]) == (
        [REF],
        shown["ops"],
        shown["report"],
    )
    [redo] = garden.run("undo", undo).data["events"]
    assert (garden.waiting(), garden.sha("main^{tree}")) == ([], merged)
    garden.run("undo", redo)
    assert (garden.waiting(), garden.merge().data["moved"]) == ([REF], True)
    assert (garden.waiting(), garden.sha("main^{tree}")) == ([], merged)
