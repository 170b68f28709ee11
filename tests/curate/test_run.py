import json
import threading

import pytest

from memtend.curate.curator import Curator
from tests.corpus.repo import REF, record
from tests.curate import garden as g
from tests.curate.garden import finish, op, propose, results
from tests.harness import memtend
from tests.models.server import model_server

LABEL = propose(op("label", g.KEY, entity="place:shed"))


def log_of(repo):
    return json.loads((repo.path / ".memhtml/sessions/curate-pass.json").read_text())


def test_the_fake_model_does_what_is_certain_and_touches_only_its_branch(garden):
    main, index = garden.sha(), (garden.path / ".git/index").read_bytes()
    ran = garden.curate()
    data, slot = ran.data, next(p for p in garden.files(REF) if p.endswith(g.THIN))
    assert (data["outcome"], data["stoppedBy"], data["commit"]) == (
        "committed",
        "finish",
        garden.sha(REF),
    )
    assert (garden.sha(), (garden.path / ".git/index").read_bytes()) == (main, index)
    assert (garden.git("status", "--porcelain"), "areas/broken.html" in ran.err) == ("", True)
    assert garden.links(g.FULL, REF) == {("supersedes", slot)}
    assert garden.links(g.KEY, REF) == {("caused_by", "resources/shed/latch.html")}
    assert garden.links(g.EARLY, REF) == set()
    assert garden.links(g.PERSON, REF) == {
        ("relates_to", "resources/pump/frost.html"),
        ("supports", "areas/no.html"),
    }
    assert f"{g.THIN}\t{slot}" in garden.git("diff", "--name-status", "-M", "main", REF)
    assert log_of(garden) == {
        "id": "curate-pass",
        "baseSha": data["commit"],
        "ref": f"refs/heads/{REF}",
        "ops": [],
    }
    again = garden.curate("--resume").data
    assert (again["outcome"], again["commit"], again["baseSha"]) == ("no-ops", None, data["commit"])


def test_a_dry_run_writes_nothing_at_all(garden):
    before = garden.on_disk()
    data = garden.curate("--dry-run").data
    assert (data["outcome"], data["ops"]["archive"], garden.on_disk()) == ("dry-run", 1, before)


def test_the_fake_model_stays_within_a_commit(repo):
    twins = {
        f"areas/{n}.html": record(f"The code of box {n // 4} is red.", "More " * n)
        for n in range(200)
    }
    data = repo.commit(twins).curate().data
    assert (data["stoppedBy"], data["ops"]["archive"]) == ("finish", 99)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("run --model fake --ref main", "ERR_INVALID_FLAG"),
        ("run --model fake --ref curate/../main", "ERR_INVALID_FLAG"),
        ("run --model fake --max-steps 0", "ERR_INVALID_FLAG"),
        ("run --model fake --what", "ERR_INVALID_FLAG"),
        ("run --model proxy:m", "ERR_INVALID_FLAG"),
        ("run", "ERR_INVALID_FLAG"),
        ("run --model fake extra", "ERR_UNEXPECTED_ARGUMENT"),
        ("merge", "ERR_MISSING_ARGUMENT"),
        ("polish", "ERR_UNKNOWN_COMMAND"),
    ],
)
def test_a_wrong_call_gets_memhtmls_envelope_without_asking(garden, words, code):
    ran = garden.text("curate", *words.split())
    assert (ran.status, ran.code) == (2, code)


def test_memhtmls_variables(garden, monkeypatch):
    monkeypatch.setenv("MEMHTML_ROOT", str(garden.path))
    monkeypatch.setenv("MEMHTML_CURATOR_MODEL", "fake")
    assert memtend("curate", "run", "--now", "2027-01-02").data["sessionId"] == "curate-2027-01-02"
    monkeypatch.setenv("MEMHTML_REFUSE_ENV_ROOT", "1")
    assert memtend("curate", "run").code == "ERR_REPO_REQUIRED"


def test_a_second_run_an_open_branch_and_a_deleted_one(garden):
    assert "session.read" in garden.curate("--resume").envelope["error"]
    garden.curate()
    for flags in ([], ["--fresh"]):
        assert "session.exists" in garden.curate(*flags).envelope["error"]
    garden.git("checkout", "-q", REF)
    assert garden.curate("--resume").code == "ERR_INVALID_MEMORY"
    garden.git("checkout", "-q", "main")
    garden.git("branch", "-D", REF)
    assert (garden.curate("--resume").code, garden.git("branch", "--list", REF)) == (
        "ERR_STORAGE",
        "",
    )
    assert garden.curate("--fresh").data["baseSha"] == garden.sha()
    (garden.path / ".memhtml/sessions/curate-pass.lock").mkdir()
    assert "session.locked" in garden.curate("--resume").envelope["error"]


def test_each_limit_commits_and_is_named(garden, play):
    many = propose(*(op("label", g.KEY, entity=f"a:{n}") for n in range(200)))
    for stop, calls, flags in (
        ("maxSteps", [LABEL] * 3, ["--max-steps", "2"]),
        ("maxOps", [many], []),
    ):
        data = play(*calls, flags=flags, ref=f"curate/{stop}")[0].data
        assert (data["stoppedBy"], data["outcome"], stop in data["report"]) == (
            stop,
            "committed",
            True,
        )


def test_the_clock_ends_a_call_that_hangs(garden, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr("memtend.curate.run.open_curator", lambda *_: lambda *_: released.wait())
    assert garden.curate("--wall-clock-ms", "50").data["stoppedBy"] == "wallClock"
    released.set()


def test_the_subject_and_the_whole_report(garden, play):
    report = f"\n  {'Long ' * 20}\x1b[2J\n\nMore."
    play(LABEL, finish(report))
    subject, body = garden.git("log", "-1", "--format=%s%n%b", REF).split("\n", 1)
    assert subject == f"memhtml(curate): {('Long ' * 20)[:71]}…"
    assert (body.endswith("More.\n\nMemhtml-Session: curate-pass"), "\x1b" in body) == (True, False)


def test_a_charter_of_your_own(garden, play, tmp_path):
    charter = tmp_path / "charter.md"
    for text in (None, " \n"):
        charter.write_text(text) if text else None
        assert garden.curate("--charter", charter).code == "ERR_STORAGE"
    charter.write_text(
        "\ufeff{{placementQuota}} {{other}}{{refusedTypesClause}}. {{refusedTypesRule}}"
    )
    play(flags=["--charter", charter, "--dry-run"])
    assert play.instructions == "60 {{other}}. "
    (garden.path / "memhtml.config.json").write_text('{"writeBar": {"refusedTypes": ["verdict"]}}')
    play()
    assert (play.instructions.count("`verdict`"), "{{" in play.instructions) == (2, False)


def test_the_tools_see_the_sessions_operations(garden, play):
    new = op("put", "areas/moss.html", html=record("Moss covers the pump."))
    _, (proposed, hits, gone, status) = play(
        propose(new, op("archive", g.THIN), op("archive", "areas/unknown.html")),
        ("search", {"query": "moss pump address"}),
        ("read", {"path": g.THIN}),
        ("status", {}),
    )
    assert (proposed["missing"], gone, status["opsAppended"]) == (["areas/unknown.html"], None, 2)
    assert {hit["path"] for hit in hits} & {new["path"], g.FULL, g.THIN} == {new["path"], g.FULL}


def test_a_branch_that_moves_during_the_run_is_built_on(garden, monkeypatch):
    work = Curator.work

    def overtaken(*arguments):
        garden.commit({"areas/late.html": record("Late.")}, on=REF)
        return work(*arguments)

    monkeypatch.setattr(Curator, "work", overtaken)
    assert garden.curate().data["rebases"] == 1
    assert {"areas/late.html", "resources/pump/frost.html"} <= garden.files(REF)


@pytest.mark.parametrize("model", ["proxy:m", "bedrock:amazon.nova-lite-v1:0"])
def test_a_real_client_through_a_refusal_a_429_a_malformed_call_and_a_resume(
    garden, monkeypatch, model
):
    def curate(*answers, flags=()):
        with model_server(*answers) as (url, requests):
            for name in ("MEMHTML_LLM_BASE_URL", "AWS_ENDPOINT_URL"):
                monkeypatch.setenv(name, url)
            return garden.curate(*flags, model=model), requests

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    malformed = ("propose", '{"ops": [' if model.startswith("proxy") else {"ops": 3})
    ran, requests = curate(propose(op("archive", g.LATE)), 429, malformed, LABEL, 400)
    refused, misshapen, accepted = results(requests[-1])
    assert (refused["violations"][0]["kind"], accepted["appended"]) == ("contradiction", 1)
    assert "schema" in misshapen["error"]
    assert r'{\"ops\": ["' not in requests[-1]["body"]
    assert (ran.status, ran.code, ran.data["stoppedBy"]) == (
        1,
        "ERR_MODEL_UNAVAILABLE",
        "modelError",
    )
    assert (len(log_of(garden)["ops"]), garden.git("branch", "--list", REF)) == (1, "")
    preview, _ = curate(finish(), flags=["--resume", "--dry-run"])
    assert (preview.data["ops"]["label"], garden.git("branch", "--list", REF)) == (1, "")
    ran, _ = curate(propose(op("archive", g.THIN)), "Next I will…", "All done.", flags=["--resume"])
    assert (ran.data["tokens"], ran.data["report"]) == ({"input": 21, "output": 9}, "All done.")
    assert (garden.read(g.KEY, REF)["entities"], g.THIN in garden.files(REF)) == (
        ["place:shed"],
        False,
    )
