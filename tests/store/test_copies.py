import random
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.core.text import digest
from memtend.store import copies, ledger
from memtend.store.copies import packs_in, read_pack, write_pack
from tests.harness import RULE, TOKEN, git


@pytest.fixture
def small_packs(monkeypatch):
    monkeypatch.setattr(copies, "_PACK_COPIES", 7)


def packs(home):
    return packs_in(copies.pack_folder(home.profile))


@given(st.lists(st.binary(max_size=2000), min_size=1, max_size=8))
def test_a_pack_gives_back_what_went_in(tmp_path_factory, contents):
    folder, kept = tmp_path_factory.mktemp("packs"), {digest(data): data for data in contents}
    write_pack(folder, kept)
    assert [read_pack(path) for path in packs_in(folder)] == [kept]


def test_every_undo_is_exact_from_packs_and_they_are_small(home, small_packs):
    dice, versions = random.Random(1), []
    home.ceiling(60_000).write(*(dice.randbytes(50).hex(" ", 2) for _ in range(400)))
    for number in range(30):
        versions.append(home.file().read_bytes())
        home.run("memory", "add", f"Shelf {number} holds a box.")
    on_disk = sum(path.stat().st_size for path in packs(home))
    assert 0 < on_disk < sum(map(len, versions)) / 2
    for version in reversed(versions):
        assert (home.run("undo").status, home.file().read_bytes()) == (0, version)


def test_a_large_batch_goes_straight_into_packs_and_each_write_is_undone_alone(home):
    texts = [f"Shelf {number} holds a box." for number in range(40)]
    ids = [home.stage("memory", action="add", content=text) for text in texts]
    events = home.write(RULE).run("memory", "approve", *ids).data["events"]
    assert len(packs(home)) == 1
    home.run("undo", events[7])
    assert home.entries() == [RULE, *texts[:7], *texts[8:]]


@pytest.mark.skipif(not shutil.which("zstd"), reason="needs zstd")
def test_tar_unpacks_a_pack(tmp_path):
    write_pack(tmp_path, {digest(b"text"): b"text"})
    subprocess.run(["tar", "--zstd", "-xf", *packs_in(tmp_path)], cwd=tmp_path, check=True)
    assert (tmp_path / f"{digest(b'text')}.v1").read_bytes() == b"text"


@pytest.mark.parametrize("kept", [0, 5, 100, -10])
def test_a_damaged_pack_costs_only_its_own_copies(home, small_packs, kept):
    for number in range(12):
        home.run("memory", "add", f"Shelf {number} holds a box.")
    oldest = packs(home)[-1]
    oldest.write_bytes(oldest.read_bytes()[:kept])
    assert (home.run("undo").status, len(home.entries())) == (0, 11)
    assert home.run("recall", "shelf").status == home.run("prune").status == 0


def test_git_takes_none_of_our_files(home):
    home.write(RULE).skill("job", "Follow the steps.")
    home.put("skills/job/.env", f"GITHUB_TOKEN={TOKEN}")
    home.put(".gitignore", ".env")
    git(home.path, "init", "-q")
    for words in (
        ["skills", "search", "job"],
        ["trim", "--force"],
        ["memory", "add", "Likes tea."],
    ):
        shutil.rmtree(home.profile.state, ignore_errors=True)
        home.run(*words)
        assert len(list(home.profile.state.iterdir())) > 1
        assert "memtend" not in git(home.path, "add", "-A", "--dry-run")


@pytest.mark.parametrize("block", [50, 700, 100_000])
def test_the_ledger_reads_the_same_backwards_and_by_search(home, monkeypatch, block):
    monkeypatch.setattr(ledger, "_BLOCK_BYTES", block)
    dice, profile = random.Random(block), home.profile
    for number in range(15):
        home.run("memory", "add", f"Shelf {number} holds a box.")
        home.run("undo", dice.choice(ledger.read_events(profile)).id)
    events = ledger.read_events(profile)
    assert list(ledger.newest_first(profile)) == events[::-1]
    assert [ledger.search(profile, "id", event.id) for event in events] == [[e] for e in events]
    standing = {event.id for event in ledger.standing(events)}
    assert ledger.undone_ids(profile) == {event.id for event in events} - standing != set()
