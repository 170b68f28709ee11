"""The default models. MEMTEND_REQUIRE_MODELS=1 downloads them, once, into pytest's cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from memtend.core.errors import MemtendError
from memtend.judge.relation import open_judge
from memtend.models.local.fetch import fetch
from memtend.models.local.model import LocalModel
from memtend.models.local.shelf import MANIFEST, ROLES

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
LONG = (
    "The backup of the billing database runs every night at two, and is kept for thirty days. " * 7
)


@pytest.fixture(scope="session")
def downloaded(request):
    folder = request.config.cache.mkdir("models")
    while os.environ.get("MEMTEND_REQUIRE_MODELS"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MEMTEND_MODELS", str(folder))
            try:
                fetch({}, force=False, progress=print)
                return folder
            except MemtendError as error:
                # Another worker is downloading them.
                if error.code != "ERR_LOCKED":
                    raise
    if not all((folder / role / MANIFEST).exists() for role in ROLES):
        pytest.skip("needs the real models: MEMTEND_REQUIRE_MODELS=1 downloads them (1 GB)")
    return folder


@pytest.fixture
def shelf(downloaded, tmp_path):
    """With an empty cache, so that the models really run."""
    (folder := tmp_path / "models").mkdir()
    for role in ROLES:
        (folder / role).symlink_to(downloaded / role)
    return folder


def test_the_graphs_compute_what_pytorch_does(shelf):
    """The expected numbers are from transformers, in float32."""
    pairs = [
        ("Der Nutzer hat eine Katze.", "El usuario tiene un gato."),
        ("用户住在杭州。", "用户住在成都。"),
    ]
    chances = LocalModel(shelf, "entailment").infer(pairs).ravel()
    assert chances == pytest.approx([0.39229, 0.01940, 0.00166, 0.94946], abs=1e-4)
    other = "Backups are kept for a month, and the report goes to Ann. " * 5
    vectors = open_judge().vectors([*pairs[1], LONG, other])
    cosines = (vectors[::2] * vectors[1::2]).sum(axis=1)
    assert cosines == pytest.approx([0.90669, 0.63998], abs=1e-4)


def test_the_targets_are_met_on_memory_pairs(shelf):
    command = [BENCHMARKS / "judge_quality.py", BENCHMARKS / "cases/pairs_held_out.jsonl"]
    done = subprocess.run([sys.executable, *command], capture_output=True, encoding="utf-8")
    assert "Targets missed by models: none." in done.stdout, done.stdout + done.stderr


def test_audit_and_gate_see_across_languages(shelf, home):
    home.write(
        "The user prefers short answers.", "The user does not eat meat.", "用户喜欢简短的回答。"
    )
    flags = home.run("audit").data["flags"]
    assert [(flag["index"], flag["category"]) for flag in flags] == [(3, "duplicate")]
    home.stage("memory", action="add", content="El usuario come carne.")
    assert [warning["kind"] for warning in home.pending()[0]["warnings"]] == ["conflict"]
