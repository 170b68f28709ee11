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
