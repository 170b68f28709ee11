import json
import os
import subprocess
import sys

import pytest
from arro3.io import read_ipc

from tests.corpus.repo import Repo, record
from tests.harness import DETAIL, TOKEN, memtend


def write(repo, title, claim, *flags):
    return repo.run("corpus", "write", "--title", title, "--claim", claim, *flags)


def found(repo, query, *flags):
    return [hit["title"] for hit in repo.run("corpus", "search", query, *flags).data["hits"]]


def test_a_corpus_from_nothing_with_no_git_identity(tmp_path):
    root = tmp_path / "new" / "corpus"
    assert memtend("corpus", "init", "--root", root, "--json").data["created"]
    repo = Repo(root)
    assert repo.run("corpus", "init").data["created"] is False
    path = write(repo, "Tea & <b>", "Tea is at 4 < 5.", "--body", "One.\n\nTwo.").data["path"]
    assert path == "areas/inbox/tea-b.html"
    assert (repo.read(path)["title"], repo.read(path)["bodyText"]) == (
        "Tea & <b>",
        "Tea is at 4 < 5. One. Two.",
    )
    assert ((root / path).is_file(), repo.git("status", "--porcelain")) == (True, "")
    assert repo.run("corpus", "check").data["problems"] == []


def test_where_a_write_goes_and_what_is_refused(repo):
    repo.commit({"memhtml.config.json": '\ufeff{"writeBar": {"refusedTypes": ["verdict"]}}\r\n'})
    assert write(repo, "A", "One.", "--tag", "Tea Time").data["path"] == "resources/tea-time/a.html"
    assert write(repo, "Index", "Two.").data["path"] == "areas/inbox/index-2.html"
    assert write(repo, "A", "Do.", "--type", "task").data["path"] == "areas/inbox/tasks/a.html"
    tip = repo.sha()
    assert write(repo, "B", "One.").data == {
        "path": "resources/tea-time/a.html",
        "created": False,
        "commit": None,
    }
    assert (
        write(repo, "B", "New.", "--path", "resources/tea-time/a.html").code == "ERR_WRITE_CONFLICT"
    )
    for refused in (
        ("B", "New.", "--type", "verdict"),
        ("B", " "),
        ("B", "New.", "--type", "arc"),
        ("B", f"Use {TOKEN}."),
    ):
        assert write(repo, *refused).code == "ERR_INVALID_MEMORY"
    assert repo.sha() == tip


def test_search_ranks_and_reads_chinese_and_japanese(repo):
    claims = [
        "Roses need pruning in spring.",
        "Spring water is cold.",
        "数据库备份在周五。",
        "倉庫の鍵は受付にあります。",
    ]
    repo.commit({f"areas/{n}.html": record(claim) for n, claim in enumerate(claims)})
    assert found(repo, 'prune "spring" OR (') == claims[:2]
    assert (found(repo, "备份"), found(repo, "倉庫の鍵")) == ([claims[2]], [claims[3]])
    repo.commit({"areas/0.html": None, "archive/2026/areas/0.html": record(claims[0])})
    assert (found(repo, "roses"), found(repo, "roses", "--ref", "main~1")) == ([], claims[:1])


def test_check_names_each_fault_and_changes_nothing(repo):
    repo.commit(
        {
            "areas/a.html": record("One.", links=[("supports", "areas/gone.html")]),
            "areas/b.html": record("One.", **{"content-hash": "sha256:0"}),
            "areas/c.html": record("Café.").encode("latin-1"),
        }
    )
    (repo.path / "areas/d.html").write_text("<p>No record")
    problems = repo.run("corpus", "check").data["problems"]
    assert [(p["path"][6], p["kind"]) for p in problems] == [
        ("a", "dangling"),
        ("b", "duplicate"),
        ("b", "stale-hash"),
        ("c", "invalid"),
        ("d", "uncommitted"),
        ("d", "invalid"),
    ]
    assert repo.run("corpus", "read", "areas/c.html").code == "ERR_INVALID_MEMORY"
    assert repo.run("corpus", "read", "../outside.html").code == "ERR_PATH_NOT_FOUND"


def test_snapshots_are_arrow_files_that_spare_a_parse_and_are_pruned(repo):
    repo.commit({"areas/keep.html": record("The port of it is <code>80</code>.", author="me")})
    for number in range(5):
        repo.commit(
            {
                f"areas/{number}.html": record(
                    f"Link {number}.", links=[("supports", "areas/no.html")]
                )
            }
        )
        run = repo.curate(ref=f"curate/{number}").data
        repo.merge("--skip-gate", ref=run["ref"])
    assert (run["head"]["source"], run["head"]["reparsed"]) == ("snapshot+advance", 1)
    files = sorted((repo.path / ".memhtml/snapshots").iterdir(), key=os.path.getmtime)
    table = read_ipc(str(files[-1])).read_all()
    assert (len(files), len(run["snapshot"]["pruned"]), table.num_rows) == (4, 1, 6)
    assert table.schema.metadata_str["sha"] == repo.sha() == files[-1].stem
    assert (table.column_names[:3], table.num_columns) == (["path", "blobSha", "contentHash"], 20)
    warm = repo.curate("--dry-run").data
    for file in files:
        file.write_bytes(file.read_bytes()[:900])
    cold = repo.curate("--dry-run").data
    assert (warm["head"]["source"], cold["head"]["source"]) == ("snapshot", "git")
    assert (warm["briefing"], repo.git("status", "--porcelain")) == (cold["briefing"], "")


def test_prune_never_removes_a_log_with_operations(repo):
    folder = repo.commit({}).path / ".memhtml/sessions"
    for name in ("busy.lock", "dead.lock"):
        (folder / name).mkdir(parents=True)
    label = {"kind": "label", "path": "areas/a.html", "entity": "a:b"}
    for name, ops in {"done": [], "young": [], "open": [label], "odd": [{}]}.items():
        log = {"id": name, "baseSha": repo.sha(), "ref": "refs/heads/x", "ops": ops}
        (folder / f"{name}.json").write_text(json.dumps(log))
    for name in ("done.json", "open.json", "odd.json", "dead.lock"):
        os.utime(folder / name, (0, 0))
    assert repo.run("session", "prune", "--older-than", "7").code == "ERR_INVALID_FLAG"
    rehearsal, data = (repo.run("session", "prune", *f).data for f in (["--dry-run"], []))
    assert rehearsal["logs"] == data["logs"] == data["locks"] == {"count": 1}
    assert (data["unlanded"], data["busy"], data["unreadable"]) == (["open"], ["busy"], ["odd"])
    assert sorted(path.stem for path in folder.iterdir()) == ["busy", "odd", "open", "young"]


def test_a_trim_moves_detail_to_the_corpus_where_recall_finds_it(home, repo):
    repo.commit({})
    home.write(
        DETAIL.replace("Thumbnails", "Previews <b> & thumbnails")
        + " "
        + DETAIL.replace("rchive", "ttic")
    ).ceiling(450)
    [item] = home.propose("--repo", repo.path)["entries"]
    assert (item["verdict"], repo.files()) == ("MOVE", set())
    assert home.apply("MEMORY 1").status == 0
    [path] = repo.files()
    assert home.entries()[0].endswith(path)
    assert repo.read(path)["bodyText"] == item["destinationText"]
    [hit] = repo.run("recall", "thumbnails").data["hits"]
    assert (hit["source"], "300 px" in hit["text"]) == (f"corpus {path}", True)


def test_a_folder_inside_another_repository_is_no_corpus(repo, monkeypatch):
    inner = repo.commit({"areas/a.html": record("One.")}).path / "areas"
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    assert memtend("corpus", "check", "--repo", inner, "--json").code == "ERR_PATH_NOT_FOUND"


@pytest.mark.parametrize("package", ["arro3", "selectolax"])
def test_a_missing_extra_gives_the_line_that_installs_it(repo, package):
    repo.commit({"areas/a.html": record("One.")})
    code = f"import sys; sys.modules[{package!r}] = None; from memtend.cli.app import main; main()"
    words = [sys.executable, "-c", code, "corpus", "check", "--repo", repo.path]
    assert (
        "'.[corpus]'" in subprocess.run(words, capture_output=True, text=True, check=False).stderr
    )
