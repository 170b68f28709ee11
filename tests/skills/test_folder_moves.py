"""A skill's folder goes to the archive and back as a whole."""

import errno
import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import pytest

from memtend.core.files import locked
from memtend.store import watched
from memtend.store.skill_folders import SkillFolders, move_skill
from memtend.store.writer import change
from tests.harness import skill_text
from tests.skills.test_sweep import aged, changes, sweep

MIB = 1024 * 1024


def tree(folder):
    """Each path with its mode, and its link or its first bytes."""
    found = {}
    for path in (folder, *folder.rglob("*")):
        held = None
        if path.is_symlink():
            held = path.readlink()
        elif path.is_file():
            with path.open("rb") as file:
                held = path.stat().st_size, file.read(1000)
        found[path.relative_to(folder)] = path.lstat().st_mode, held
    return found


def sparse(path, size):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)


def drift(home):
    return [change["id"] for change in home.run("drift").data["drift"]]


@pytest.fixture
def job(home):
    folder = aged(home, "job", 200).parent
    home.put("skills/ops/job/scripts/go", "exit").chmod(0o751)
    home.put("skills/ops/job/.git/HEAD", "only in git")
    (folder / ".git/refs/tags").mkdir(parents=True)
    (folder / "output").mkdir(0o710)
    return folder


@pytest.mark.parametrize("back", [("undo",), ("skills", "restore", "job")])
@pytest.mark.parametrize("away", ["sweep", "delete", "staged"])
def test_the_folder_comes_back_as_it_left(home, job, tmp_path, away, back):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/a.md").write_text("Shared.")
    (job / "shared").symlink_to(tmp_path / "shared")
    (job / "dangling").symlink_to("nowhere")
    os.mkfifo(job / "pipe")
    sparse(job / "assets/model.bin", 70 * MIB)
    before, inode = tree(job), job.stat().st_ino
    if away == "sweep":
        sweep(home, "--force")
    elif away == "delete":
        home.run("skills", "delete", "job")
    else:
        staged = home.stage("skills", "background_review", action="delete", name="job")
        home.run("skills", "approve", staged)
    assert (job.exists(), tree(home.profile.archive / "job"), drift(home)) == (False, before, [])
    assert home.run(*back).status == 0
    assert (tree(job), job.stat().st_ino, drift(home)) == (before, inode, [])
    assert b"only in git" not in home.ours()
    assert home.run("undo", home.run("log").data["events"][0]["id"]).status == 0
    assert (job.exists(), tree(home.profile.archive / "job"), drift(home)) == (False, before, [])


def test_the_undo_of_a_hard_delete_or_a_patch_keeps_modes_and_empty_folders(home, job):
    before = tree(job)
    home.run("skills", "patch", "job", "--find", "All", "--replace", "Some")
    assert (home.run("undo").status, tree(job)) == (0, before)
    home.run("skills", "delete", "job", "--hard")
    assert not job.parent.exists()
    assert (home.run("undo").status, tree(job), drift(home)) == (0, before, [])


def test_one_approval_can_archive_a_skill_and_take_its_name(home, job):
    before, text = tree(job), skill_text("job", "Another.")
    delete = home.stage("skills", "background_review", action="delete", name="job")
    create = home.stage("skills", action="create", name="job", category="ops", content=text)
    assert home.run("skills", "approve", delete, create).status == 0
    assert (os.listdir(job), drift(home)) == (["SKILL.md"], [])
    assert tree(home.profile.archive / "job") == before
    assert home.run("undo").status == 0
    assert (tree(job), os.listdir(job.parent), drift(home)) == (before, ["job"], [])


@pytest.mark.parametrize("is_new", [False, True])
def test_what_a_draft_wrote_in_a_folder_moves_with_it(home, job, is_new):
    folder = job.with_name("new") if is_new else job

    def edit(draft):
        skills = SkillFolders(home.profile)
        draft.write(folder / "SKILL.md", b"Drafted.")
        draft.record("skills.write", folder.name)
        move_skill(draft, skills, folder, home.profile.archive / folder.name)
        draft.record("skills.write", folder.name)

    before = tree(job)
    change(home.profile, edit)
    assert (home.profile.archive / folder.name / "SKILL.md").read_text() == "Drafted."
    assert (folder.exists(), drift(home)) == (False, [])
    assert (home.run("undo").status, tree(job), drift(home)) == (0, before, [])
    assert (os.listdir(job.parent), home.profile.archive.exists()) == (["job"], False)


def test_a_sweep_that_was_moved_back_by_hand_can_still_be_undone(home, job):
    sweep(home, "--force")
    job.parent.mkdir()
    (home.profile.archive / "job").rename(job)
    assert (home.run("undo").status, home.show("job")["state"], drift(home)) == (0, "active", [])


def test_what_was_planted_in_the_archive_comes_back_as_drift(home, job):
    sweep(home, "--force")
    home.put("skills/.archive/job/scripts/go", "Planted.")
    assert (home.run("undo").status, drift(home)) == (0, ["ops/job"])


def test_looking_holds_no_asset_in_memory(home, job):
    home.gate().run("skills", "sweep", "--dry-run")
    for number in range(40):
        home.put(f"skills/ops/job/assets/{number}.bin", f"{number}\0".ljust(MIB))
    sparse(job / "assets/model.bin", 40 * MIB)
    tracemalloc.start()
    try:
        assert changes(sweep(home, "--dry-run")) == {"job": ("active", "archived")}
        assert drift(home) == ["ops/job"]
        for flags in ([], ["--hard"]):
            staged = home.run("skills", "delete", "job", *flags).data["id"]
            assert "model.bin" in home.run("skills", "diff", staged).out
        assert tracemalloc.get_traced_memory()[1] < 25 * MIB
    finally:
        tracemalloc.stop()


def test_a_large_file_is_hashed_again_only_once_it_has_changed(home, job, monkeypatch):
    sparse(model := job / "assets/model.bin", 2 * MIB)
    time.sleep(0.05)  # a stamp as young as the clock's tick is not trusted
    hashed, hash_file = [], watched.hash_file
    monkeypatch.setattr(watched, "hash_file", lambda p: hashed.append(Path(p)) or hash_file(p))
    assert (drift(home), drift(home), hashed.count(model)) == ([], [], 1)
    times = model.stat().st_atime_ns, model.stat().st_mtime_ns
    model.write_bytes(b"x" * 2 * MIB)
    os.utime(model, ns=times)
    assert drift(home) == ["ops/job"]


@pytest.mark.parametrize("command", ["status", "memory add Tea.", "drift accept --all", "init"])
def test_no_write_waits_while_a_large_file_is_hashed(home, monkeypatch, command):
    home.put("skills/job/SKILL.md", skill_text("job", "Text."))
    sparse(model := home.path / "skills/job/model.bin", 2 * MIB)
    time.sleep(0.05)
    hashed, hash_file = [], watched.hash_file

    def hash_if_unlocked(path):
        if Path(path) == model:
            with locked(home.profile.state / "lock", seconds=0):
                hashed.append(model)
        return hash_file(path)

    monkeypatch.setattr(watched, "hash_file", hash_if_unlocked)
    assert (home.run(*command.split()).status, hashed) == (0, [model])


def test_a_skill_on_another_file_system_is_refused_whole(home):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == home.path.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        home.run("config", "set", "skills.create_dir", other)
        home.create("far", skill_text("far", "Text."))
        before = tree(Path(other))
        assert "another file system" in home.run("skills", "delete", "far").envelope["error"]
        assert tree(Path(other)) == before
        assert home.run("skills", "delete", "far", "--hard").status == 0
        assert (home.run("undo").status, tree(Path(other))) == (0, before)


def test_a_rename_that_a_mount_refuses_takes_the_others_back(home, job, monkeypatch):
    aged(home, "mounted", 200)
    before, rename = home.theirs(), Path.rename

    def across_a_mount(source, target):
        if source.name == "mounted":
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", across_a_mount)
    assert "another file system" in sweep(home, "--force").envelope["error"]
    assert (home.theirs(), (job / "output").is_dir()) == (before, True)


@pytest.mark.parametrize("flags", [[], ["--hard"]])
def test_a_category_that_comes_back_is_as_open_as_the_folder_around_it(home, flags):
    home.skill("ops/job", "Follow the steps.")
    home.profile.skills.chmod(0o750)
    home.run("skills", "delete", "job", *flags)
    home.run("undo")
    assert (home.profile.skills / "ops").stat().st_mode & 0o777 == 0o750
