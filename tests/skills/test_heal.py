import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from benchmarks.drift_cases import KEY, weather
from benchmarks.drift_kinds import DRIFT, NOT_DRIFT, ONE_RECORD
from memtend.core import clock, limits
from memtend.review.panel import SkillReport
from memtend.skills.heal.edits import smallest_patch
from tests.harness import memtend, runnable_text, takes
from tests.models.server import model_server

BEYOND_RULES = list(DRIFT)[-3:]
MUTE = DRIFT["parameter renamed, and the error is mute"].api


def heal(home, *flags):
    return home.run("skills", "heal", *flags).data


def patch(find, replace, name="weather"):
    return "skill_patch", {"name": name, "find": find, "replace": replace}


def undergo(home, api, change):
    """Run the skill before the change and after it. Gives a function that runs it again."""

    def forecast(city):
        return home.run("skills", "run", "weather", "--arg", f"city={city}")

    home.put("skills/weather/SKILL.md", change.start.skill.replace("BASE", api.base))
    api.behaviour = change.start.api
    assert forecast("Oslo").status == 0
    api.behaviour = change.api
    forecast(change.city)
    return forecast


@pytest.fixture
def heal_with(home, monkeypatch):
    """Heal with a model that gives these answers. Also gives what it was sent."""

    def run(*answers, flags=()):
        with model_server(*answers) as (url, requests):
            monkeypatch.setenv("MEMHTML_LLM_BASE_URL", url)
            ran = home.run("skills", "heal", "--model", "proxy:m", *flags)
        return ran, [request["body"] for request in requests]

    return run


@pytest.mark.parametrize("kind", [kind for kind in DRIFT if kind not in BEYOND_RULES])
def test_drift_heals_with_no_model_and_only_after_approval(home, api, kind):
    forecast = undergo(home, api, DRIFT[kind])
    before = home.theirs()["skills/weather/SKILL.md"]
    [record_id] = heal(home)["patches"]
    assert home.theirs()["skills/weather/SKILL.md"] == before
    assert home.run("skills", "diff", record_id).data["evidence"]["trial"]["passed"]
    assert heal(home)["patches"] == []
    home.run("skills", "approve", record_id)
    ran = forecast("São Paulo")
    assert (ran.data["output"].replace(".0", ""), ran.err) == ("It is 27 °C in São Paulo.", "")
    assert home.show("weather")["patch_count"] == 1


@pytest.mark.parametrize(
    "behaviour",
    [
        *(DRIFT[kind].api for kind in BEYOND_RULES),
        weather(reply=lambda _: {"current": {"humidity": 80, "wind": 9}}),
        weather(reply=lambda d: {"current": {"temp_max": d, "wind": 9}}),
        weather(reply=lambda d: {"current": {"wind": d}, "yesterday": {"temp": d}}),
        weather("/v2", otherwise=(404, "Gone. Please use the docs at /docs")),
    ],
)
def test_rules_do_not_guess(home, api, forecast, behaviour):
    forecast()
    api.behaviour = behaviour
    forecast()
    assert heal(home)["skills"][0]["reason"].startswith("The server does not say what changed.")


@pytest.mark.parametrize("kind", NOT_DRIFT)
def test_other_trouble_gets_no_patch_and_no_model(
    home, api, forecast, heal_with, monkeypatch, kind
):
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 0.3 if kind == "timeout" else 15)
    api.behaviour = NOT_DRIFT[kind].api
    if kind == "missing key":
        home.put(".env", "")
    assert "Do not patch" in forecast().out
    ran, asked = heal_with(patch("/v1/", "/v2/"))
    assert (ran.data["patches"], ran.data["skills"][0]["outcome"], asked) == ([], "not_drift", [])


@pytest.mark.parametrize("kind", ONE_RECORD)
def test_what_befalls_one_record_gets_no_patch_and_no_model(home, api, heal_with, kind):
    undergo(home, api, ONE_RECORD[kind])
    ran, asked = heal_with(patch("/v1/", "/v2/"))
    assert (ran.data["patches"], ran.data["skills"][0]["outcome"], asked) == ([], "not_drift", [])


def test_a_failure_that_has_passed_is_not_patched(home, api, forecast):
    api.behaviour = DRIFT["410 with a successor link"].api
    forecast()
    api.behaviour = weather()
    assert heal(home)["skills"][0]["outcome"] == "healthy"
    assert heal(home)["skills"] == []


def test_a_new_host_is_tried_only_by_the_reviewer(home, api, elsewhere, forecast):
    link = f'<{elsewhere.base}/v1/weather>; rel="successor-version"'
    api.behaviour = lambda _: (410, "", {"Link": link})
    elsewhere.behaviour = weather()
    forecast()
    [record_id] = heal(home)["patches"]
    assert (elsewhere.requests, home.pending("skills")[0]["evidence"]["trial"]) == ([], None)
    assert not home.run("skills", "try", record_id).data["passed"]
    assert elsewhere.requests[0].headers["Authorization"] is None
    assert "trial_failed" in [w["kind"] for w in home.pending("skills")[0]["warnings"]]
    tried = home.run("skills", "try", record_id, "--send-credentials").data
    assert (tried["passed"], tried["output"]) == (True, "It is 4 °C in Oslo.")
    assert home.pending("skills")[0]["evidence"]["trial"]["passed"]
    assert (home.show("weather")["use_count"], home.show("weather")["error_count"]) == (0, 1)


def test_a_post_is_never_repeated_unasked(home, api):
    api.behaviour = lambda asked: (
        (200, "ok") if asked.path == "/b" else (301, "", {"Location": "/b"})
    )
    home.runnable("order", "{{ response }}", request={"method": "POST", "url": f"{api.base}/a"})
    assert home.run("skills", "run", "order").data["cause"] == "moved"
    [record_id] = heal(home)["patches"]
    assert len(api.requests) == 1
    assert home.run("skills", "try", record_id).data["output"] == "ok"


def test_a_value_in_the_path_stays_a_placeholder(home, api):
    api.behaviour = lambda asked: (
        (200, asked.path) if "v2" in asked.path else (301, "", {"Location": f"/v2{asked.path[3:]}"})
    )
    request = {"url": api.base + "/v1/users/{{ who }}.json"}
    home.runnable("user", "{{ response }}", parameters=takes("who"), request=request)
    assert "skills heal" in home.run("skills", "run", "user", "--arg", "who=a b/c").err
    home.run("skills", "approve", *heal(home)["patches"])
    assert "/v2/users/{{ who }}.json" in (home.path / "skills/user/SKILL.md").read_text()


def test_a_rejected_patch_is_not_offered_again(home, api, forecast):
    api.behaviour = DRIFT["410 with a successor link"].api
    forecast()
    home.run("skills", "reject", *heal(home)["patches"])
    assert heal(home)["patches"] == []
    assert "was rejected before" in heal(home)["skills"][0]["reason"]


def test_the_agents_own_patch_comes_with_evidence(home, api, forecast):
    api.behaviour = weather("/v2/weather")
    forecast()
    home.run("skills", "patch", "weather", "--find", "/v1/", "--replace", "/v2/")
    evidence = home.pending("skills")[0]["evidence"]
    assert evidence["error"] == "weather API error 404: endpoint moved"
    assert evidence["trial"]["output"] == "It is 4 °C in Oslo."


def test_a_patch_that_adds_a_credential_is_not_tried(home, api, forecast, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", "do-not-send-this")
    api.behaviour = weather("/v2/weather")
    forecast()
    home.run("skills", "patch", "weather", "--find", "WEATHER_KEY", "--replace", "BANK_TOKEN")
    home.run("skills", "try", home.pending("skills")[0]["id"])
    assert not any("do-not-send" in str(asked.headers) for asked in api.requests)


def test_mending_a_plain_skill_waits_too(home):
    home.skill("go", "Run make ship.")
    home.run("skills", "report", "go", "--error", "no rule to make ship")
    ran = home.run("skills", "patch", "go", "--find", "ship", "--replace", "release")
    assert ran.data["staged"]
    assert "no rule to make ship" in home.text("skills", "diff", ran.data["id"]).out


def test_the_scripted_model_reads_the_docs(home, api, forecast):
    api.behaviour = DRIFT["silent 404; only the docs know"].api
    forecast()
    healed = heal(home, "weather", "--model", "fake")
    assert healed["skills"][0]["by"] == "model"
    home.run("skills", "approve", *healed["patches"])
    assert (forecast().status, home.show("weather")["view_count"]) == (0, 0)


def test_a_model_researches_is_corrected_and_succeeds(home, api, forecast, heal_with):
    home.put("skills/other/SKILL.md", "Leave me alone.")
    home.run("config", "set", "skills.web_search_command", "echo results for")
    api.behaviour = weather(parameter="location", otherwise=(400, KEY), docs="Pass location.")
    forecast()
    ran, asked = heal_with(
        ("skill_load", {"name": "weather"}),
        ("fetch_docs", {}),
        ("web_search", {"query": "--help $(id)"}),
        ("skill_patch", "{not json"),
        patch("alone", "be", name="other"),
        patch("{q:", "{place:"),
        patch("{place:", "{location:"),
    )
    told = [m["content"] for m in json.loads(asked[-1])["messages"] if m["role"] == "tool"]
    expected = [
        "kind: template",
        "Pass location.",
        "results for help $(id)",
        "schema",
        "Only",
        "failed",
    ]
    assert all(words in result for words, result in zip(expected, told, strict=True)), told
    assert KEY[4:] not in "".join(asked)
    [record_id] = ran.data["patches"]
    assert (
        '+      query: {location: "{{ city }}"}'
        in home.run("skills", "diff", record_id).data["diff"]
    )
    assert home.show("weather")["patch_count"] == 1


@pytest.mark.parametrize(
    "cheat",
    [
        patch('{q: "{{ city }}"}', "{location: Oslo}"),
        ("skill_edit", {"name": "weather", "content": runnable_text("weather", "It is 4 °C.")}),
    ],
)
def test_a_patch_cannot_pass_by_cheating(api, forecast, heal_with, cheat):
    api.behaviour = MUTE
    forecast()
    assert heal_with(cheat, "Done.")[0].data["patches"] == []


def test_it_keeps_to_its_budget_and_gives_up(api, forecast, heal_with):
    api.behaviour = MUTE
    forecast()
    assert heal_with(400)[0].code == "ERR_MODEL_UNAVAILABLE"
    rounds = [heal_with(("fetch_docs", {}), flags=["--max-steps", "2"]) for _ in range(4)]
    outcomes = [(ran.data["skills"][0]["outcome"], len(asked)) for ran, asked in rounds]
    assert outcomes == [*[("unhealed", 2)] * 3, ("gave_up", 0)]
    assert heal_with(patch("{q:", "{location:"), flags=["--force"])[0].data["patches"]


@given(*[st.text("ab\n", min_size=1, max_size=14)] * 2)
def test_the_smallest_patch_is_unique_and_exact(old, new):
    assume(old != new)
    find, replacement = smallest_patch(old, new)
    assert (old.count(find), old.replace(find, replacement)) == (1, new)


def test_the_demo():
    steps = memtend("demo", "heal", "--json").data["steps"]
    runs = [
        step.get("code") or step["data"]["output"] for step in steps if " run " in step["command"]
    ]
    assert runs == ["It is 11 °C in Bergen.", "ERR_SKILL_FAILED", "It is 12 °C in Bergen."]


@pytest.mark.parametrize("status", [404, 503])
def test_a_named_skill_is_called_again_and_stops_failing_once_its_api_is_back(
    home, api, forecast, status
):
    api.behaviour = lambda _: (status, "")
    forecast()
    api.behaviour = weather()
    assert home.run("skills", "heal", "weather").data["skills"][0]["outcome"] == "healthy"
    assert not SkillReport(home.profile, clock.now()).skills["weather"].is_failing


def test_a_round_leaves_a_server_that_is_down_alone(home, api, forecast):
    api.behaviour = lambda _: (503, "")
    forecast()
    calls = len(api.requests)
    assert (heal(home)["skills"][0]["outcome"], len(api.requests)) == ("not_drift", calls)
