from tests.compat.scripted_agent import scripted_agent
from tests.harness import FACT, RULE
from tests.web.panel import Panel


def test_a_write_that_hermes_stages_reaches_the_panel_and_then_hermes(home, hermes):
    panel = Panel(home.write(FACT).gate().profile)
    try:
        stream = panel.events()
        next(stream)
        hermes(home, 'result = memory("add", content=given)', RULE)
        item = next(data for name, data in stream if name == "approval.requested")
        assert panel.approve(item["id"]).data["decided"] == [item["id"]]
    finally:
        panel.stop()
    assert hermes(home, "result = load_on_disk_store().memory_entries") == [FACT, RULE]


def test_a_switch_in_the_panel_changes_the_running_agents_next_write(home, hermes_python):
    with scripted_agent(hermes_python, home, "--no-gate") as agent:
        panel = Panel(home.profile)
        try:
            for on, text in [(False, FACT), (True, RULE), (False, "Tea is at four.")]:
                assert panel.post("settings", control="memoryGate", on=on).status == 200
                steps = [{"action": "add", "content": text}]
                [result] = agent.does(("memory", {"target": "memory", "operations": steps}))
                assert (result["success"], result.get("staged", False)) == (True, on)
        finally:
            panel.stop()
    assert home.entries() == [FACT, "Tea is at four."]
    assert [write["change"] for write in home.pending()] == [f"add “{RULE}”"]
