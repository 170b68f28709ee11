import json
import signal
import subprocess
import sys
import threading
from itertools import count

import pytest

from memtend.core.errors import MemtendError
from memtend.curate.collapse.similarity import Wording
from memtend.judge.candidates import pairs_by_meaning
from memtend.models.chat import Reply, ToolCall, ToolResult
from tests.corpus.repo import REF, record
from tests.curate import garden as g
from tests.curate.garden import finish, op, propose, results
from tests.models.server import model_server

TWINS = {
    "resources/bees/a.html": record(
        "Each spring the hives are moved to the orchard.",
        "Lift with <code>2</code> people.",
        entities=["topic:bees"],
    ),
    "resources/bees/b.html": record(
        "The hives are moved to the orchard early each spring.",
        "Lift with <code>2</code> people. Never at dusk.</p><pre>a  b</pre><p>",
        links=[("supports", g.KEY)],
    ),
    "areas/pointer.html": record(
        "See the note on moving.", links=[("relates_to", "resources/bees/a.html")]
    ),
}


def collapse(repo, *flags, model="fake"):
    return repo.run("curate", "collapse", "--ref", REF, *["--model", model] * bool(model), *flags)


def clusters(repo, *flags):
    plan = collapse(repo, "--dry-run", *flags, model=None).data["plan"]
    return [(c["kind"], c["cut"], [m["path"] for m in c["members"]]) for c in plan["clusters"]]


def many(beds):
    names = [f"{a}{b}ley" for a in "bcdfghjklm" for b in ("a", "e", "i", "o", "u", "ar", "or")][
        :beds
    ]
    return {
        f"areas/beds/{name}-{copy}.html": record(
            f"The owner of bed {name} is {name.title()}.", f"Seen {copy}."
        )
        for name in names
        for copy in ("once", "again", "lately")
    }


def test_the_plan_is_the_same_each_time_and_writes_nothing(garden):
    before = garden.commit(TWINS).on_disk()
    assert clusters(garden) == [
        ("fold", "frame-key", [g.THIN, g.FULL]),
        ("fold", "similarity", list(TWINS)[:2]),
        ("keep", "frame-key", [g.LATE, g.EARLY]),
    ]
    words = [
        sys.executable,
        "-m",
        "memtend",
        "curate",
        "collapse",
        "--dry-run",
        "--repo",
        garden.path,
    ]
    plans = [
        json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL))["data"]["plan"]
        for _ in "ab"
    ]
    assert (plans[0], garden.on_disk()) == (plans[1], before)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (
            record("The database listens on port 5432."),
            record("The database listens on port 6432."),
        ),
        (
            record("Always water the seedlings at noon."),
            record("Never water the seedlings at noon."),
        ),
        (record("Ada reports to Bo on the rota."), record("Bo reports to Ada on the rota.")),
        (
            record("Kiosks dim at dusk.", entities=["a:b"]),
            record("Receipts omit the berth.", entities=["a:b"]),
        ),
        (record("Moss grows.", "Ask Ada."), record("Moss grows.", "Ask Bo.", author="agent:sleep")),
        (record("Moss grows.", "Ask."), record("Moss grows.", "Look.", kind="procedural")),
        (record("Use the relay.", "Its port is 25."), record("Use the relay.", "Its port is 587.")),
        (
            record("Moss grows.", "Ask."),
            record("Moss grows.", links=[("contradicts", "areas/a.html")]),
        ),
        (
            record("It passed.", "Ask.", kind="verdict", title="Run A"),
            record("It passed.", kind="verdict", title="Run B"),
        ),
        (record("Oil the gate.", "Soon.", kind="task"), record("Oil the gate.", kind="task")),
        (record("Ada waters the roses on the wall."), record("Bo waters the roses on the wall.")),
        (
            record("The far rose bed is tended by Ada."),
            record("The near rose bed is tended by Bo."),
        ),
        (
            record("The guest is allergic to peanuts."),
            record("The guest is allergic to shellfish."),
        ),
        (
            record("Le jardin est ouvert le samedi matin."),
            record("Le jardin est fermé le samedi matin."),
        ),
        (
            record("Ogrodnik lubi poranną kawę z mlekiem."),
            record("Ogrodnik nie lubi poranną kawę z mlekiem."),
        ),
        (
            record("Cache the plan.", "Ask. The TTL is 60 seconds."),
            record("Cache the plan.", "The TTL is 300 seconds. Look."),
        ),
        (
            record("Ogrodnik lubi długie letnie wieczory."),
            record("Ogrodnik nie lubi długie letnich wieczory."),
        ),
        (record("The door code is 4411.", "Ask."), record("The door code is 4411.")),
        (record("Moss grows.", "Ask.", **{"valid-until": "2027-01-01"}), record("Moss grows.")),
    ],
    ids=count(),
)
def test_what_is_never_folded(repo, a, b):
    assert "fold" not in [
        kind for kind, *_ in clusters(repo.commit({"areas/a.html": a, "areas/b.html": b}))
    ]


def test_a_bridge_does_not_join_two_sides_of_a_conflict(repo):
    claims = [
        "Always lock the shed door after dark.",
        "Lock the shed door after dark, please.",
        "Never lock the shed door after dark.",
    ]
    found = clusters(
        repo.commit({f"areas/{n}.html": record(claim) for n, claim in enumerate(claims)})
    )
    assert [paths for *_, paths in found] == [["areas/0.html", "areas/1.html"]]


def test_a_fake_fold_keeps_each_sentence_once_and_lands(garden):
    garden.commit(TWINS)
    data = collapse(garden).data
    assert data["summary"] == {
        "committed": 2,
        "failed": 0,
        "archived": 4,
        "canonicals": 2,
        "commits": 2,
    }
    assert [kept["members"] for kept in data["untouched"]] == [2]
    assert garden.merge("--strict").status == 0
    path = data["clusters"][1]["canonical"]
    canonical = garden.read(path)
    assert (
        canonical["html"].count("Lift with <code>2</code>"),
        "<pre>a  b</pre>" in canonical["html"],
    ) == (1, True)
    assert (canonical["entities"], "Never at dusk." in canonical["bodyText"]) == (
        ["topic:bees"],
        True,
    )
    slots = {p for p in garden.files() if p.startswith("archive/") and "/bees/" in p}
    assert garden.links(path) == {("supports", g.KEY), *(("supersedes", slot) for slot in slots)}
    assert (len(slots), garden.links("areas/pointer.html")) == (2, {("relates_to", min(slots))})
    assert collapse(garden).data["clusters"] == []


def test_exact_repeats_and_a_replay_of_more_than_a_commit_holds(repo):
    repo.commit(many(55) | {f"areas/{n}.html": record("同じ文です。") for n in "ab"})
    assert collapse(repo).data["summary"]["canonicals"] == 56
    data = repo.commit({"areas/later.html": record("Later.")}).merge().data
    assert (data["replayed"]["ops"], data["gate"]["orphaned"]) == (56 + 167, [])
    assert repo.run("corpus", "check").data["problems"] == []


def test_rulings(garden, tmp_path):
    lines = [
        {"path": f"/{g.KEY}", "verdict": "keep"},
        {"path": g.KEY, "verdict": "Archive", "reason": "moved"},
        {"path": g.TASK, "verdict": "trace"},
        {"path": g.THIN, "verdict": "keep"},
        {"path": g.FROST, "verdict": "fold", "theme": "pump_care"},
        {"path": g.FULL, "verdict": "fold", "theme": "Pump care"},
        {"path": "areas/unknown.html", "verdict": "archive"},
    ]
    file = tmp_path / "rulings.jsonl"
    file.write_bytes(("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))).encode())
    assert collapse(garden, "--rulings", file, model=None).status == 2
    data = collapse(garden, "--rulings", file, "--limit", "2", model=None).data
    assert (data["totals"]["rulingsUnmatched"], data["summary"]["archived"]) == (1, 2)
    assert data["clusters"][0]["losses"] == [{"path": g.KEY, "facts": ["12"]}]
    [fold] = collapse(garden, "--rulings", file).data["clusters"]
    assert (fold["id"], fold["canonical"], g.THIN in garden.files(REF)) == (
        "theme-pump-care",
        "resources/pump/pump-care.html",
        True,
    )
    file.write_text('\n{"path": "a", "verdict": "keep"}\n{"path": "a", "verdict": "burn"}')
    ran = collapse(garden, "--rulings", file)
    assert (ran.code, "line 3" in ran.envelope["error"]) == ("ERR_STORAGE", True)


def test_a_saved_plan_leaves_out_what_changed(repo, tmp_path):
    files = many(3)
    (saved := tmp_path / "plan.json").write_text(collapse(repo.commit(files), "--dry-run").out)
    edited, *_ = files
    repo.commit({edited: files[edited].replace("Seen once", "Sold")})
    assert collapse(repo, "--plan", saved, "--only", "nothing").code == "ERR_INVALID_MEMORY"
    data = collapse(repo, "--plan", saved, "--limit", "1").data
    assert (data["planShaMismatch"], data["changed"], data["summary"]["archived"]) == (
        True,
        [edited],
        2,
    )
    outcomes = [c["outcome"] for c in collapse(repo, "--plan", saved).data["clusters"]]
    assert (outcomes, edited in repo.files(REF)) == (["skipped", "committed", "committed"], True)
    saved.write_text("[]")
    assert collapse(repo, "--plan", saved).code == "ERR_STORAGE"


def test_a_canonical_that_softens_a_rule_goes_back_to_the_model(repo, monkeypatch):
    claim, rule = "The kiln fires on Mondays.", "Gloves must be worn at the kiln."
    repo.commit({"areas/a.html": record(claim, rule), "areas/b.html": record(claim, "As before.")})

    def put(detail):
        return propose(op("put", "resources/kiln.html", html=record(claim, detail)))

    turns = put("Gloves are ideally worn at the kiln."), put("At the kiln, gloves must be worn.")
    with model_server(*turns, finish()) as (url, requests):
        monkeypatch.setenv("MEMHTML_LLM_BASE_URL", url)
        collapse(repo, model="proxy:m")
    softened, accepted = results(requests[-1])
    assert "softens “Gloves must be worn at the kiln”" in softened["violations"][0]["reasons"][0]
    assert accepted["appended"] == 1


def test_a_canonical_that_loses_or_invents_a_fact_goes_back_to_the_model(garden, monkeypatch):
    def put(detail):
        return propose(
            op(
                "put",
                "resources/pump/pump.html",
                html=record("The pump's address is 10.4.0.17.", detail),
            )
        )

    with model_server(
        put("Use it."), put("Port 8080, never 22."), put("Its port is 8080."), finish()
    ) as (url, requests):
        monkeypatch.setenv("MEMHTML_LLM_BASE_URL", url)
        ran = collapse(garden, model="proxy:m")
    lacking, inventing, accepted = results(requests[-1])
    assert lacking["violations"][0]["reasons"] == ["the canonical lacks these facts of it: 8080"]
    assert (inventing["violations"][0]["reasons"], accepted["appended"]) == (
        ["no member has these facts: 22, never"],
        1,
    )
    [fold] = ran.data["clusters"]
    assert (fold["outcome"], fold["driver"], "1 folds, of about" in ran.err) == (
        "committed",
        {"archive": 2, "link": 2},
        True,
    )


def test_folds_run_at_once_and_one_that_fails_holds_up_no_other(repo, monkeypatch):
    together = threading.Barrier(4, timeout=30)

    def model(instructions, turns, tools):
        if isinstance(turns[-1], ToolResult):
            return Reply("Done")
        briefing = json.loads(turns[0].split("```json")[1].split("```")[0])
        together.wait()
        claim = briefing["members"][0]["claim"]
        if "baley" in claim:
            raise MemtendError("ERR_MODEL_UNAVAILABLE", "Down.")
        put = op(
            "put",
            briefing["canonicalPath"],
            html=record("Nothing much." if "beley" in claim else claim),
        )
        return Reply(calls=(ToolCall("1", "propose", json.dumps({"ops": [put]})),))

    monkeypatch.setattr("memtend.curate.collapse.run.open_curator", lambda *_: model)
    files = many(4)
    ran = collapse(repo.commit(files), model="proxy:m")
    assert [c["outcome"] for c in ran.data["clusters"]] == [
        "modelError",
        "refused",
        "committed",
        "committed",
    ]
    assert (ran.status, "Beley" in ran.data["clusters"][1]["error"]) == (0, True)
    assert repo.files(REF) & files.keys() == set(list(files)[:6])


def test_a_killed_collapse_goes_on_at_once_where_it_stopped(repo):
    repo.commit(many(4))
    script = """
import os, signal, sys
from memtend.cli.app import main
from memtend.curate.collapse import driver, run
run._FAKE_PATIENCE_SECONDS, write, calls = 0, driver.GrowingBranch.write, []
def dying(self):
    write(self)
    calls.append(1)
    if len(calls) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
driver.GrowingBranch.write = dying
main()
"""
    words = ["curate", "collapse", "--model", "fake", "--ref", REF, "--repo", repo.path]
    assert (
        subprocess.run([sys.executable, "-c", script, *words], check=False).returncode
        == -signal.SIGKILL
    )
    assert collapse(repo).data["summary"]["committed"] == 2
    assert repo.git("rev-list", "--count", f"main..{REF}") == "4"


def test_neighbours_are_found_where_every_word_is_common():
    words = ["red", "green", "blue", "pale", "dark", "tall", "short", "wide"]
    texts = [
        f"the {a} {b} {c} {d} box" for a in words for b in words for c in words for d in words[:2]
    ]
    texts.append(f"{texts[700]} again")
    assert (700, len(texts) - 1) in Wording(texts).pairs(10, 0.5)


def test_close_vectors_are_found_without_comparing_all():
    np = pytest.importorskip("numpy")
    rng = np.random.default_rng(1)
    first = rng.normal(size=(1500, 64))
    vectors = np.vstack([first, first + rng.normal(scale=0.2, size=first.shape)])
    found = pairs_by_meaning(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 10, 0.9, 42)
    assert len(found.keys() & {(n, n + 1500) for n in range(1500)}) == len(found) > 1400


def test_a_fold_keeps_what_only_a_title_or_a_link_says_and_leaves_other_projects(repo):
    def port(host, day):
        source = f'Said on {day} March. See <a href="https://docs.example/{day}">docs</a>.'
        return record("The SSH port is 2222.", source, title=f"SSH on {host}")

    files = {"areas/a.html": port("db-01", 1), "areas/b.html": port("web-02", 9)}
    files |= {f"projects/{p}/test.html": record("The test command is make.", p) for p in "ab"}
    [fold] = collapse(repo.commit(files)).data["clusters"]
    html = repo.read(fold["canonical"], REF)["html"]
    assert [
        html.count(text) > 0 for text in ("SSH on db-01", "SSH on web-02", "example/1", "example/9")
    ] == [True] * 4
    assert repo.curate("--dry-run", ref="curate/other").data["briefing"]["duplicatesTotal"] == 1
    repo.merge()
    assert collapse(repo.commit(many(1))).data["summary"]["canonicals"] == 1


@pytest.mark.parametrize(
    "detail",
    [
        "Logs stay 90 days and backups stay 14 days. Never stop it at noon. Wait twenty minutes.",
        "Logs stay 14 days and backups stay 90 days. Stop it at noon. Never wait twenty minutes.",
        "Logs stay 14 days and backups stay 90 days. Never stop it at noon. Wait forty minutes.",
    ],
)
def test_a_canonical_may_not_turn_a_fact_around(repo, monkeypatch, detail):
    true = "Logs stay 14 days and backups stay 90 days. Never stop it at noon. Wait twenty minutes."
    repo.commit(
        {"areas/a.html": record("Mind the relay.", true), "areas/b.html": record("Mind the relay.")}
    )
    put = propose(op("put", "areas/c.html", html=record("Mind the relay.", detail)))
    with model_server(put, finish()) as (url, requests):
        monkeypatch.setenv("MEMHTML_LLM_BASE_URL", url)
        assert collapse(repo, model="proxy:m").data["clusters"][0]["outcome"] == "refused"
    assert results(requests[-1])[0]["violations"][0]["kind"] == "fold"
