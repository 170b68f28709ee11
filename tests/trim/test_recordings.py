"""A strong model's recorded answers, replayed through the real checks and applied."""

import json
import shutil
from pathlib import Path

import pytest
from trim_model import trim
from trim_quality import build_profile

RECORDINGS = Path(__file__).with_name("recordings")
CASES = Path(__file__).parents[2] / "benchmarks/cases/dense_held_out.jsonl"


@pytest.mark.parametrize("name", sorted(folder.name for folder in RECORDINGS.glob("*/")))
def test_a_full_profile_reaches_its_target(tmp_path, name):
    cases = map(json.loads, CASES.read_text("utf-8").splitlines())
    case = next(case for case in cases if case["id"] == name)
    (home := tmp_path / "profile").mkdir()
    build_profile(case, home, 0)
    recording = shutil.copytree(RECORDINGS / name, tmp_path / "recording")
    proposal, counts = trim(home, case["today"], ["--model", f"replay:{recording}"])
    assert proposal["warnings"] == []
    assert (counts["over"], counts["reached"], counts["mispredicted"]) == (2, 2, 0)
    assert counts["after"] < 0.8 * counts["before"]
    assert any(
        "model" in (item["check"] or {}).get("checkedBy", ()) for item in proposal["entries"]
    )
