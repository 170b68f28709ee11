"""Against the real memhtml. MEMTEND_ORACLE names its command."""

import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, product

import pytest

from benchmarks.corpus_speed import OFFLINE
from memtend.corpus.memory import InvalidMemoryError, parse_memory
from tests.corpus.articles import documents
from tests.corpus.repo import Repo, record


@pytest.fixture
def memhtml(tmp_path):
    if not (program := os.environ.get("MEMTEND_ORACLE")):
        pytest.skip("needs the real memhtml: make test-memhtml")
    who = {
        f"GIT_{r}_{k}": "test@example.com"
        for r in ("AUTHOR", "COMMITTER")
        for k in ("NAME", "EMAIL")
    }

    def run(*words, feed=None):
        command = [program, *words, "--repo", tmp_path / "store"]
        environment = os.environ | OFFLINE | who
        ran = subprocess.run(
            command, input=feed, env=environment, capture_output=True, text=True, check=False
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return json.loads(ran.stdout)["data"]

    return run


def indexed(repo):
    with closing(sqlite3.connect(repo.path / ".memhtml/index.db")) as database:
        rows = database.execute("SELECT path, content_hash, gist, frame_key FROM files")
        return {path: tuple(fields) for path, *fields in rows}


def as_we_read(repo):
    found = {}
    for path in repo.files():
        try:
            memory = parse_memory(path, (repo.path / path).read_bytes().decode())
        except InvalidMemoryError:
            continue
        found[path] = (memory.content_hash, memory.claim, memory.frame_key)
    return found


def test_it_finds_nothing_new_to_complain_of_in_a_store_that_we_curated(memhtml, tmp_path):
    def written(title, claim, **fields):
        return json.dumps(
            {
                "op": "write",
                "type": "semantic",
                "title": title,
                "article_html": f"<p>{claim}</p>",
                **fields,
            }
        )

    memhtml("init")
    repo, pump = Repo(tmp_path / "store"), {"entities": ["system:pump"]}
    address = "<mark>The address of the pump is 10.4.0.17.</mark>"
    lines = [
        written(
            "Pump address",
            f"{address} Port <code>8080</code> &amp; no other.",
            tags=["pump"],
            **pump,
        ),
        written("Pump address again", f"{address} Asked again.", **pump),
        written("Frost", "<mark>Frost stalls the pump.</mark>", **pump),
        written("Old timer", "<mark>The timer was mechanical.</mark>"),
    ]
    memhtml("apply", "--file", "-", feed="\n".join(lines))
    for target in ("frost", "old-timer"):
        memhtml(
            "link", "resources/pump/pump-address.html", "relates_to", f"areas/inbox/{target}.html"
        )
    memhtml("archive", "areas/inbox/old-timer.html", "--reason", "gone")
    memhtml("index", "rebuild", "--no-embed")
    before = memhtml("doctor")
    assert len(before["dangling"]) == 1

    ops = repo.curate().data["ops"]
    assert (ops["archive"], ops["move"]) == (1, 1)
    memhtml("write", "--type", "semantic", "--title", "Moss", "--claim", "Moss spreads.")
    repo.run(
        "corpus", "write", "--title", "Ours & 港", "--claim", "We wrote <this>.", "--type", "task"
    )
    assert repo.merge().data["replayed"]
    memhtml("index", "update")
    after = memhtml("doctor")
    assert [after[name] for name in ("dangling", "unparseable", "dirty")] == [[], [], []]
    assert (after["warnings"], after["indexFresh"]) == (before["warnings"], True)
    assert "resources/pump/frost.html" in json.dumps(memhtml("search", "frost"))
    assert indexed(repo) == as_we_read(repo)
    assert len(indexed(repo)) == 6


def test_it_accepts_and_hashes_untidy_records_as_we_do(memhtml, tmp_path):
    repo = Repo(tmp_path / "store")
    repo.run("corpus", "init")
    repo.commit({f"areas/x/{n}.html": html for n, html in enumerate(documents(800))})
    memhtml("index", "rebuild", "--no-embed")
    ours = as_we_read(repo)
    assert 800 < len(ours) < len(repo.files())
    assert indexed(repo) == ours


def test_two_merges_and_its_writer_racing_lose_no_commit(memhtml, tmp_path):
    memhtml("init")
    repo, written, merged = Repo(tmp_path / "store"), [], []
    refs = [f"curate/{number}" for number in range(12)]
    for ref in refs:
        repo.commit({f"areas/{ref}.html": record(f"From {ref}.")}, on=ref)

    def merge(own):
        for ref in own:
            words = [sys.executable, "-m", "memtend", "curate", "merge", ref, "--repo", repo.path]
            # One that is overtaken refuses, and is run again.
            if any(
                subprocess.run(words, capture_output=True, check=False).returncode == 0
                for _ in range(5)
            ):
                merged.append(f"areas/{ref}.html")

    with ThreadPoolExecutor() as pool:
        merging = [pool.submit(merge, refs[start::2]) for start in (0, 1)]
        for number in count():
            if all(future.done() for future in merging) and written:
                break
            with suppress(AssertionError):  # it takes no lock, and gives up if git is busy
                words = (
                    "--type",
                    "semantic",
                    "--title",
                    f"Note {number}",
                    "--claim",
                    f"Note {number}.",
                )
                written.append(memhtml("write", *words)["path"])
    assert len(merged) == len(refs)
    assert {*written, *merged} <= repo.files()
    assert repo.git("log", "--diff-filter=DM", "--name-only", "--format=") == ""
    assert not any(path in repo.git("status", "--porcelain") for path in (*written, *merged))


def test_it_accepts_settled_contradictions_and_an_archived_record(memhtml, tmp_path):
    memhtml("init")
    repo, paths = Repo(tmp_path / "store"), []
    for thing, value in product(("ferry", "barge"), ("Dover", "Calais")):
        claim = f"The {thing} port is {value}."
        paths.append(
            memhtml("write", "--type", "semantic", "--title", claim, "--claim", claim)["path"]
        )
    memhtml("link", paths[1], "contradicts", paths[0])
    memhtml("link", paths[3], "contradicts", paths[2])
    items = repo.run("review", "--list").data["items"]
    ferry, barge = (next(i["id"] for i in items if w in i["summary"]) for w in ("ferry", "barge"))
    assert repo.run("approve", ferry).status == repo.run("reject", barge).status == 0
    assert repo.run("corpus", "archive", paths[2]).status == 0
    memhtml("index", "update")
    after = memhtml("doctor")
    assert [after[name] for name in ("dangling", "unparseable", "dirty")] == [[], [], []]
    assert {hit["path"] for hit in memhtml("search", "port")["hits"]} == {paths[1], paths[3]}
    assert indexed(repo) == as_we_read(repo)
