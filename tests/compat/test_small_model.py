"""Against a real small model, whose answers are poor. Nothing may be lost, and nothing may crash.

MEMTEND_SMALL_MODEL is the model's name and its server's address: "NAME http://127.0.0.1:8000/v1".
"""

import os

import pytest

from benchmarks.drift_cases import KEY, SKILL, serve, weather
from tests.corpus.repo import REF
from tests.curate.garden import FILES
from tests.harness import DETAIL, RULE


@pytest.fixture
def model(monkeypatch):
    name, _, url = os.environ.get("MEMTEND_SMALL_MODEL", "").partition(" ")
    if not url:
        pytest.skip("needs a model served on loopback, named in MEMTEND_SMALL_MODEL")
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    return f"openai:{name}"


def test_trim(home, model):
    before = home.write(RULE, DETAIL).ceiling(250).theirs()
    proposal = home.propose("--model", model)
    print(proposal["warnings"], [item["decidedBy"] for item in proposal["entries"]])
    assert "did not answer" not in str(proposal["warnings"])
    assert (proposal["entries"][0]["verdict"], home.theirs()) == ("KEEP", before)


def test_heal(home, model):
    with serve(weather()) as api:
        home.put(".env", f"WEATHER_KEY={KEY}\n")
        home.run("config", "set", "skills.allowed_hosts", api.base)
        skill = home.put("skills/weather/SKILL.md", text := SKILL.replace("BASE", api.base))
        api.behaviour = weather("/v3/weather", docs="GET /v3/weather?q=CITY")
        home.run("skills", "run", "weather", "--arg", "city=Oslo")
        ran = home.run("skills", "heal", "--model", model, "--max-steps", "2")
    print(ran.out)
    assert ran.data["skills"][0]["outcome"] in ("patched", "unhealed")
    assert skill.read_text("utf-8") == text


def test_curate(repo, model):
    main = repo.commit(FILES).sha()
    ran = repo.run("curate", "run", "--model", model, "--ref", REF, "--max-steps", "2")
    print({key: ran.data.get(key) for key in ("stoppedBy", "report")})
    assert (ran.status, "modelError" in ran.out, repo.sha()) == (0, False, main)
    if repo.git("branch", "--list", REF):
        assert len(repo.files(REF)) >= len(repo.files())
