import json

import pytest

from tests.harness import DETAIL, TOKEN
from tests.models.server import model_server

WORDY = (
    "The reporting database, which the analysts rely on quite heavily, listens on port 5433 and "
    "keeps its exports for 14 days. Never restart it, and use pgcli over psql."
)
SHORT = "Reporting DB: port 5433, exports kept 14 days. Never restart it, and use pgcli over psql."


def advice(verdict, **fields):
    return {"verdict": verdict, "tier": "memory", "reason": "Because.", "confidence": 0.9, **fields}


@pytest.fixture
def consult(home, monkeypatch):
    def consult(*answers):
        with model_server(*answers) as (url, requests):
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            proposal = home.propose("--model", "openai:m")
        return proposal["entries"][0], proposal, requests

    return consult


def test_a_faithful_rewrite_is_proposed_and_applies(home, consult):
    home.write(WORDY)
    item, _, _ = consult(advice("TRIM", replacement=SHORT))
    assert (item["verdict"], item["dropped"]) == ("TRIM", [])
    home.apply("1")
    assert home.entries() == [SHORT]


@pytest.mark.parametrize(
    "answer",
    [
        advice("TRIM", replacement=WORDY + " Really."),
        advice("TRIM", replacement=SHORT.replace("5433", "5432")),
        advice("TRIM", replacement=SHORT.replace(", exports kept 14 days", "")),
        advice("TRIM", replacement=SHORT.replace("Never restart", "Restart"), dropped=["never"]),
        advice("TRIM", replacement=SHORT.replace("pgcli over psql", "psql over pgcli")),
        advice("TRIM", replacement=SHORT.replace(". Never", ".\n§\nNever")),
        advice("TRIM"),
        advice("REMOVE"),
        advice("DELETE"),
        advice("KEEP", confidence=7),
        advice("MOVE", tier="skill", destination="no-such-skill"),
        "I would rather talk about the weather.",
    ],
)
def test_a_bad_answer_is_sent_back_once_and_then_the_rules_decide(home, consult, answer):
    home.write(WORDY)
    item, proposal, requests = consult(answer)
    assert (item["verdict"], item["decidedBy"]) == ("KEEP", "rules")
    assert "MEMORY §1: the rules decide" in proposal["warnings"][0]
    assert ["Refused" in request["body"] for request in requests] == [False, True]


def test_a_fact_may_go_if_it_is_named_and_a_second_try_counts(home, consult):
    home.write(WORDY)
    shorter = SHORT.replace(", exports kept 14 days", "")
    second = json.dumps(advice("TRIM", replacement=shorter, dropped=["14 days"]))
    item, _, _ = consult("Hmm.", f"<think>{{}}</think>```json\n{second}\n```")
    assert item["dropped"] == ["14 days"]
    assert "14 days" in item["risk"]


def test_low_confidence_is_marked_and_left_out_of_the_menu(home, consult):
    home.write(WORDY)
    item, proposal, _ = consult(advice("TRIM", replacement=SHORT, confidence=0.4))
    assert item["verdict"] == "TRIM"
    assert not any(line.startswith("apply") for line in proposal["menu"])
    assert "low confidence" in home.text("trim", "show").out


def test_a_removal_that_no_rule_backs_is_never_suggested(home, consult):
    home.write(DETAIL)
    item, _, _ = consult(advice("REMOVE", confidence=1))
    assert (item["verdict"], item["confidence"]) == ("REMOVE", 0.5)


def test_the_model_cannot_choose_a_path(home, consult):
    home.write(DETAIL)
    item, _, _ = consult(advice("MOVE", tier="topic", destination="../../.ssh/authorized keys"))
    assert item["destination"] == "notes/authorized-keys.md"


def test_a_project_note_goes_to_the_repository_that_the_entry_names(home, consult, tmp_path):
    (tmp_path / "user/archive/scans/.git").mkdir(parents=True)
    home.write(DETAIL)
    consult(advice("MOVE", tier="project"))
    home.apply("1")
    assert (tmp_path / "user/archive/scans/NOTES.md").read_text() == DETAIL + "\n"


def test_the_model_gets_the_guidance_and_no_secret(home, consult):
    home.skill("harness-self-maintenance", "Upkeep.")
    home.put("skills/harness-self-maintenance/references/memory-routing.md", f"My routing. {TOKEN}")
    home.write(WORDY, f"The reporting database listens to {TOKEN} for analysts.")
    _, _, requests = consult(advice("KEEP"))
    assert "My routing." in requests[0]["body"]
    assert TOKEN not in json.dumps(requests)


def test_a_server_that_fails_is_asked_no_more(home, consult):
    home.write(WORDY, DETAIL)
    _, proposal, requests = consult(401)
    assert (len(requests), len(proposal["entries"])) == (1, 2)
    assert "HTTP 401" in proposal["warnings"][0]


def test_the_fake_model_needs_no_network(home):
    item = home.write(WORDY).propose("--model", "fake")["entries"][0]
    assert (item["verdict"], item["decidedBy"]) == ("TRIM", "model")
