"""A corpus whose owner rebases, pulls and signs."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile

import pytest

from memtend.core.actor import Actor, acting
from memtend.corpus.landings import read_landings
from memtend.corpus.store import Corpus
from tests.corpus.repo import REF, Repo, record
from tests.curate import garden as g
from tests.harness import DETAIL, RULE, memtend

BETA = "areas/inbox/beta.html"


def write(repo, title, claim=None):
    return repo.run("corpus", "write", "--title", title, "--claim", claim or f"{title} is a fact.")


def stops(repo, *words):
    with pytest.raises(subprocess.CalledProcessError):
        repo.git(*words)


def landings_file(repo):
    return Corpus(repo.path).state / "landings.jsonl"


@pytest.fixture(autouse=True)
def _known_to_git(_away_from_real_data, tmp_path):
    (tmp_path / "user/.gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")


@pytest.fixture
def forked(repo):
    """main and side both changed n.txt, a pass waits, and one write has landed."""
    repo.commit(g.FILES | {"n.txt": "base"}).commit({"n.txt": "side"}, on="side")
    repo.commit({"m.txt": "side"}, on="side").commit({"n.txt": "first"}).commit({"n.txt": "main"})
    assert write(repo, "Alpha").status == repo.curate().status == 0
    return repo


def mail(repo):
    patch = repo.path.parent / "side.patch"
    patch.write_text(repo.git("format-patch", "-1", "--stdout", "side~1") + "\n")
    stops(repo, "am", patch)


def between_picks(repo):
    stops(repo, "cherry-pick", "side~1", "side")
    repo.git("commit", "-qam", "Resolved")


PAUSES = {
    "rebase": lambda repo: stops(repo, "rebase", "--merge", "side"),
    "rebase --apply": lambda repo: stops(repo, "rebase", "--apply", "side"),
    "rebase --exec": lambda repo: stops(repo, "rebase", "--exec", "false", "HEAD~1"),
    "am": mail,
    "merge": lambda repo: stops(repo, "merge", "side"),
    "cherry-pick": lambda repo: stops(repo, "cherry-pick", "side~1"),
    "cherry-pick of two": between_picks,
    "revert": lambda repo: stops(repo, "revert", "--no-edit", "HEAD~2"),
    "bisect": lambda repo: repo.git("bisect", "start", "HEAD", "HEAD~3"),
}


def follow_advice(ran):
    """Run the last git command that the error names."""
    command = re.findall(r"`(git -C [^`]+)`", ran.envelope["suggestions"][0])[-1]
    subprocess.run(shlex.split(command), check=True, capture_output=True)


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.parametrize("pause", PAUSES)
def test_nothing_lands_while_git_is_paused_and_the_advice_works(forked, tmp_path, pause, is_linked):
    paused = forked
    if is_linked:
        forked.git("switch", "-q", "-c", "elsewhere")
        forked.git("worktree", "add", "-q", tmp_path / "linked", "main")
        paused = Repo(tmp_path / "linked")
    PAUSES[pause](paused)
    refs = forked.git("for-each-ref")
    collapse = ("curate", "collapse", "--model", "fake")
    for ran in (write(forked, "Beta"), forked.merge(), forked.run("undo"), forked.run(*collapse)):
        assert ran.code == "ERR_GIT"
        assert f"git {pause.split()[0]} is under way in {paused.path}" in ran.envelope["error"]
    assert forked.git("for-each-ref") == refs
    follow_advice(ran)
    assert write(forked, "Beta").status == 0
    assert (paused.path / BETA).exists()


@pytest.mark.parametrize("trunk", ["main", "master"])
def test_a_detached_head_is_refused(repo, trunk):
    repo.commit(g.FILES).git("branch", "-M", trunk)
    repo.git("switch", "-q", "--detach")
    ran = write(repo, "Beta")
    assert "HEAD is detached" in ran.envelope["error"]
    follow_advice(ran)
    assert write(repo, "Beta").status == 0


def test_work_on_another_branch_in_another_tree_stops_nothing(forked, tmp_path):
    forked.git("worktree", "add", "-q", "--detach", tmp_path / "old", "main~1")
    forked.git("worktree", "add", "-q", tmp_path / "linked", "side")
    stops(Repo(tmp_path / "linked"), "rebase", "main")
    assert write(forked, "Beta").status == 0


def test_a_pass_that_is_being_rebased_is_not_moved(forked, tmp_path):
    forked.git("worktree", "add", "-q", tmp_path / "linked", REF)
    stops(Repo(tmp_path / "linked"), "rebase", "--exec", "false", "HEAD~1")
    for ran in (forked.curate("--resume"), forked.run("curate", "discard", REF)):
        assert "rebase is under way" in ran.envelope["error"]


def test_a_trim_moves_nothing_into_a_paused_corpus(forked, home):
    proposal = home.write(RULE, DETAIL).ceiling(len(DETAIL) + 40).propose("--repo", forked.path)
    assert proposal["entries"][1]["corpus"]
    PAUSES["rebase"](forked)
    assert "rebase is under way" in home.apply("apply 2").envelope["error"]
    assert home.entries() == [RULE, DETAIL]


@pytest.fixture
def other(repo, tmp_path):
    """Another machine's clone."""
    repo.commit(g.FILES).git("clone", "-q", ".", tmp_path / "other")
    return Repo(tmp_path / "other")


def pull(repo, other, title):
    write(other, title)
    was = repo.sha()
    repo.git("pull", "-q", "--rebase", other.path, "main")
    assert was not in repo.git("rev-list", "main")


def collect_garbage(repo):
    for name in ("ORIG_HEAD", "FETCH_HEAD"):
        (repo.path / ".git" / name).unlink(missing_ok=True)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def as_first_released(repo):
    lines = map(json.loads, landings_file(repo).read_text().splitlines())
    old = ({k: v for k, v in line.items() if k not in ("by", "fingerprints")} for line in lines)
    landings_file(repo).write_text("".join(f"{json.dumps(line)}\n" for line in old))


@pytest.mark.parametrize("meanwhile", [collect_garbage, as_first_released])
def test_a_write_and_its_undo_are_undone_after_pulls(repo, other, meanwhile):
    write(repo, "Beta")
    pull(repo, other, "One"), pull(repo, other, "Two"), meanwhile(repo)
    [undo] = repo.run("undo").data["events"]
    assert repo.files() == other.files()
    pull(repo, other, "Three"), meanwhile(repo)
    assert repo.run("undo", undo).status == 0
    assert repo.files() == other.files() | {BETA}
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("meanwhile", [collect_garbage, as_first_released])
@pytest.mark.parametrize("is_replayed", [False, True])
def test_a_merge_is_undone_after_a_pull_and_keeps_the_others_edit(
    repo, other, meanwhile, is_replayed
):
    repo.curate()
    if is_replayed:
        write(repo, "Beta")
    else:
        repo.commit({"areas/more.html": record("More.")}, on=REF).commit({}, on=REF)
    assert repo.merge().status == 0
    assert g.EARLY in repo.git("diff", "--name-only", other.sha(), "main")
    other.commit({g.EARLY: g.FILES[g.EARLY].replace('lang="en"', 'lang="en-GB"')})
    pull(repo, other, "One"), meanwhile(repo)
    assert repo.waiting() == []
    assert repo.run("undo").status == 0
    assert repo.git("diff", "--name-only", other.sha(), "main") == (BETA if is_replayed else "")
    assert (repo.waiting(), repo.merge().data["moved"]) == ([REF], True)
    assert 'lang="en-GB"' in (repo.path / g.EARLY).read_text()


@pytest.mark.parametrize("meanwhile", [collect_garbage, as_first_released])
def test_a_lookalike_is_never_taken_for_a_dropped_landing(repo, other, meanwhile, monkeypatch):
    """The same author, second, subject and path."""
    monkeypatch.setenv("GIT_AUTHOR_DATE", "1780000000 +0000")
    write(repo, "Beta", "Beta is ours."), write(other, "Beta", "Beta is theirs.")
    stops(repo, "pull", "--rebase", other.path, "main")
    repo.git("rebase", "--skip"), meanwhile(repo)
    assert repo.run("undo").code == "ERR_STALE"
    assert repo.sha() == other.sha()


def test_a_merge_that_a_rebase_kept_only_part_of_is_refused(repo, other):
    for name in "ab":
        repo.commit({f"areas/{name}.html": record(f"Note {name}.")}, on=REF)
    write(other, "One"), repo.merge()
    repo.git("fetch", "-q", other.path, "main")
    repo.git("rebase", "-q", "--onto", "FETCH_HEAD", "main~1")
    tip = repo.sha()
    assert (repo.run("undo").code, repo.sha()) == ("ERR_STALE", tip)


def test_a_merge_that_was_reset_away_waits_again(repo, other):
    repo.curate(), repo.merge()
    repo.git("reset", "-q", "--hard", "main~1")
    assert repo.waiting() == [REF]


def test_a_landing_says_who_made_it(repo):
    repo.commit(g.FILES)
    with acting("chat", "ada"):
        write(repo, "Beta")
    assert read_landings(Corpus(repo.path))[0].by == Actor("ada", "chat")


def configure(**settings):
    for name, value in settings.items():
        subprocess.run(["git", "config", "--global", name.replace("_", "."), value], check=True)


@pytest.fixture(params=["ssh-keygen", "gpg"])
def _signing(request, tmp_path, monkeypatch):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    configure(commit_gpgsign="true")
    if request.param == "ssh-keygen":
        key, signers = tmp_path / "key", tmp_path / "signers"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        signers.write_text(f"ada@example.com {key.with_suffix('.pub').read_text()}")
        configure(gpg_format="ssh", user_signingkey=key, gpg_ssh_allowedSignersFile=signers)
        yield
        return
    with tempfile.TemporaryDirectory() as keys:  # a socket's path has to be short
        monkeypatch.setenv("GNUPGHOME", keys)
        make = ["--passphrase", "", "--quick-generate-key", "Ada <ada@example.com>", "ed25519"]
        subprocess.run(["gpg", "--batch", *make], check=True, capture_output=True)
        configure(user_signingkey="ada@example.com")
        yield
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)


@pytest.mark.usefixtures("_signing")
def test_every_commit_is_signed(repo):
    repo.run("corpus", "init")
    repo.commit(
        g.FILES | {f"areas/{n}.html": record("The bin is green.", f"Seen {n}.") for n in "ab"}
    )
    repo.run("curate", "collapse", "--model", "fake", "--ref", "curate/folds")
    assert len(repo.git("rev-list", "main..curate/folds").split()) > 1
    repo.curate(), write(repo, "Beta")
    assert repo.merge().data["replayed"]
    assert repo.run("undo").status == 0
    commits = [line.split(" ") for line in repo.git("log", "--all", "--format=%G? %s").split("\n")]
    assert {words[0] for words in commits} == {"G"}
    assert {f"memhtml({scope}):" for scope in ("init", "write", "curate", "undo")} <= {
        words[1] for words in commits
    }
    assert repo.git("status", "--porcelain") == ""


def test_a_commit_that_cannot_be_signed_is_refused_with_the_cause(forked, tmp_path):
    configure(commit_gpgsign="true", gpg_format="ssh", user_signingkey=tmp_path / "lost-key")
    write_again = ("corpus", "write", "--title", "Beta", "--claim", "Beta is a fact.")
    collapse = ("curate", "collapse", "--model", "fake")
    refs = forked.git("for-each-ref")
    for ran in (
        *(forked.run(*words) for words in (write_again, collapse, ["undo"])),
        forked.curate(ref="curate/other"),
        memtend("corpus", "init", "--repo", tmp_path / "new", "--json"),
    ):
        assert re.search("could not sign.*(lost-key|ssh-keygen)", ran.envelope["error"])
    assert (forked.git("for-each-ref"), forked.git("status", "--porcelain")) == (refs, "")
