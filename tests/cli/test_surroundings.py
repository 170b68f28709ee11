"""Links, permissions, owners and locales, as real machines have them."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.corpus.repo import record
from tests.harness import FACT, HISTORY, RULE

IS_ROOT = os.geteuid() == 0
AGENT = 54321
needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can act for another user")

_SEVERAL = """
import json, sys
from tests.harness import memtend
print(json.dumps([memtend(*words, "--json").envelope for words in json.loads(sys.argv[1])]))
"""


def read_only(folder, flag, *commands):
    """Each command's error code, if any, in a process that may not write to the folder."""
    # Another user could not reach a Python under /root, so root gives up its override instead.
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * IS_ROOT
    if drop and not shutil.which("setpriv"):
        pytest.skip("permissions bind root only under setpriv")
    listed = json.dumps([[*command.split(), flag, str(folder)] for command in commands])
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        out = subprocess.check_output([*drop, sys.executable, "-c", _SEVERAL, listed])
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    return [envelope.get("code") for envelope in json.loads(out)]


@pytest.mark.parametrize("was_used", [False, True])
def test_a_read_only_profile_can_be_read_and_refuses_writes(home, was_used):
    home.write(RULE, HISTORY).skill("a", "Deploy it.")
    if was_used:
        home.run("memory", "add", "Tea.")
    staged, before = home.stage("memory", action="add", content=FACT), home.theirs()
    reads = ["status", "audit", "memory pending", "skills search deploy", "skills load a"]
    reads += ["review --list", "drift", "log --verify", "recall deploy"]
    writes = ["trim --force", f"memory approve {staged}", "config set memory.user_char_limit 9"]
    codes = read_only(home.path, "--home", *reads, *writes)
    assert codes == [None] * len(reads) + ["ERR_STORAGE"] * len(writes)
    assert home.theirs() == before


def test_a_read_only_corpus_can_be_read_and_refuses_writes(repo):
    before = repo.commit({"areas/a.html": record(RULE)}).on_disk()
    reads = ["corpus check", "corpus search deploy", "curate run --dry-run --model fake", "log"]
    *read, written = read_only(repo.path, "--repo", *reads, "corpus write --title T --claim C")
    assert read == [None] * len(reads)
    assert written in ("ERR_GIT", "ERR_STORAGE")
    assert repo.on_disk() == before


@pytest.mark.parametrize("name", ["memories/MEMORY.md", "memories", "config.yaml", "skills", "."])
def test_links_and_modes_survive_writes_and_their_undo(home, tmp_path, name):
    files = [home.write(RULE).file(), home.ceiling(900).path / "config.yaml", home.skill("a", "Go")]
    for file in files:
        file.chmod(0o664)
    link = home.path / name
    link.symlink_to(link.rename(tmp_path / "dot filés"))
    home.run("memory", "add", FACT)
    home.run("config", "set", "memory.user_char_limit", "9")
    staged = home.stage("skills", action="patch", name="a", old_string="Go", new_string="Stop")
    home.run("skills", "approve", staged)
    assert [
        w in f.read_text("utf-8") for w, f in zip((FACT, ": 9\n", "Stop"), files, strict=True)
    ] == [True] * 3
    assert [home.run("undo").status for _ in range(2)] == [0, 0]
    assert home.entries() == [RULE]
    assert link.is_symlink()
    assert {file.stat().st_mode & 0o777 for file in files} == {0o664}


@pytest.mark.parametrize("name", ["memories/MEMORY.md", "memories"])
def test_a_link_to_a_missing_volume_is_not_an_empty_memory(home, tmp_path, name):
    if name == "memories":
        (home.path / name).rmdir()
    (home.path / name).symlink_to(tmp_path / "unmounted" / "it")
    assert "does not exist" in home.run("memory", "list").envelope["error"]
    assert home.run("memory", "add", FACT).code == "ERR_STORAGE"
    assert not (tmp_path / "unmounted").exists()


@needs_root
def test_root_leaves_nothing_of_its_own_in_the_agents_profile(home):
    home.write(RULE, HISTORY).skill("a", "Deploy it.")
    subprocess.run(["chown", "-R", f"{AGENT}:{AGENT}", home.path], check=True)
    commands = ["init", "audit", "trim --force", "trim apply 2", "undo", "memory add Tea."]
    for command in (*commands, "skills search deploy", "skills load a", "skills sweep --force"):
        assert home.run(*command.split()).status == 0, command
    assert [path for path in home.path.rglob("*") if path.stat().st_uid != AGENT] == []


@needs_root
def test_a_member_of_the_agents_group_keeps_the_group(tmp_path):
    file = tmp_path / "MEMORY.md"
    file.touch()
    file.chmod(0o660)
    os.chown(file, AGENT, AGENT)
    tmp_path.chmod(0o777)
    member = f"""
import os, pathlib
from memtend.core.files import stage
os.setgroups([{AGENT}]), os.setgid({AGENT + 1}), os.setuid({AGENT + 1})
stage(pathlib.Path("next"), pathlib.Path("MEMORY.md"), b"new")
"""
    subprocess.run([sys.executable, "-c", member], cwd=tmp_path, check=True)
    staged = (tmp_path / "next").stat()
    assert (staged.st_gid, staged.st_mode & 0o777) == (AGENT, 0o660)


def test_an_ascii_locale_changes_nothing(home):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    subprocess.run(home.command("memory", "add", "第三 § é"), env=ascii_only, check=True)
    assert (
        "第三 § é"
        in subprocess.check_output(home.command("memory", "list"), env=ascii_only).decode()
    )


def test_a_latin_1_locale_gets_a_note_that_it_can_name(home, tmp_path):
    making = ["localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / "latin"]
    if not shutil.which("localedef") or subprocess.run(making, check=False).returncode:
        pytest.skip("no locale can be made here")
    latin = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "latin", "PYTHONUTF8": "0"}
    detail = (
        "档案布局：扫描件在 ~/archive/scans，按年份排序。目录是 catalogue.sqlite，表 items。" * 4
    )
    home.write(RULE, detail).ceiling(150)
    for words in (["trim", "--force"], ["trim", "apply", "2"]):
        subprocess.run(home.command(*words), env=latin, check=True)
    assert "catalogue.sqlite" in (home.path / "notes/details.md").read_text("utf-8")


def test_a_corpus_needs_no_git_identity_and_says_when_it_has_no_commit(repo, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    repo.git("config", "user.useConfigOnly", "true")
    assert "corpus init" in repo.run("corpus", "check").envelope["suggestions"][0]
    repo.run("corpus", "init")
    assert repo.run("corpus", "write", "--title", "T", "--claim", RULE).data["created"]
    assert repo.git("log", "-1", "--format=%an") == "memtend"
