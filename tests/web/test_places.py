"""One panel for all the agents on a machine."""

import pytest

from tests.setups import put, set_up
from tests.web.panel import Panel


@pytest.fixture
def start():
    panels = []

    def started(host, looks_around=True):
        panels.append(Panel(host, looks_around=looks_around))
        return panels[-1]

    yield started
    for panel in panels:
        panel.stop()


def test_a_request_names_a_place_that_was_found_and_never_a_path(start, home):
    claude, codex = set_up("claude"), set_up("codex", "depot")
    panel = start(home.profile)
    about = panel.get("panel").data
    names = {place["agent"]: place["name"] for place in about["places"]}

    assert (about["current"], [one["name"] for one in about["profiles"]]) == (
        "default",
        ["default"],
    )
    for setup, model in ((claude, "claude"), (codex, "")):
        name = names[setup.agent]
        [store] = panel.get("memory", profile=name).data["stores"]
        assert store["store"] == setup.instructions.name
        assert panel.get("trim", profile=name).data["model"] == model
        assert panel.get("panel", profile=name).data["current"] == name
    assert panel.post("trim/propose", profile=names["codex"], withModel=True).status == 422
    assert panel.get("memory", profile=str(claude.project)).status == 404
    assert start(home.profile, looks_around=False).get("memory", profile=name).status == 404


def test_two_projects_of_one_agent_are_kept_apart(start):
    one = set_up("codex", "shop")
    other = put(one.project.with_name("depot") / "AGENTS.md", "- Tabs.\n").parent
    with open(one.home / "config.toml", "a") as config:
        config.write(f'[projects."{other}"]\ntrust_level = "trusted"\n')
    panel = start(one.host)
    names = {place["label"]: place["name"] for place in panel.get("panel").data["places"]}

    reports = {label: panel.get("memory", profile=name).data for label, name in names.items()}

    assert {k: len(r["stores"][0]["entries"]) for k, r in reports.items()} == {
        "shop": 2,
        "depot": 1,
    }


def test_it_gives_the_agents_own_gauges_and_follows_its_notes(start):
    setup = set_up("claude")
    put(setup.memory / "MEMORY.md", "".join(f"- Fact {n}.\n" for n in range(201)))
    note = put(setup.memory / "team.md", "Noor owns billing.\n")
    panel = start(setup.host)

    report = panel.get("memory").data
    [index] = (one for one in report["stores"] if one["store"] == "MEMORY.md")
    assert {"used": 201, "cap": 200, "unit": "lines", "sharedBy": []} in index["gauges"]
    assert "unloaded" in [flag["category"] for flag in index["entries"][-1]["flags"]]
    assert [flag["category"] for flag in report["fileFlags"]] == ["orphan"]

    assert panel.get("settings").data["offered"] == ["hold"]
    assert panel.get("inbox").data["items"] == []
    note.unlink()
    assert [item["dropped"] for item in panel.get("inbox").data["items"]] == [1]
