import time
from concurrent.futures import ThreadPoolExecutor

from tests.harness import FACT, RULE, SCRATCH
from tests.models.server import held_command


def test_the_panel_goes_on_while_the_model_works(panel, home, tmp_path):
    home.write(RULE, FACT, SCRATCH)
    with ThreadPoolExecutor() as pool, held_command(home, tmp_path / "release"):
        asked = pool.submit(panel.post, "trim/propose", force=True, withModel=True)
        while not panel.get("trim").data["isTrimming"]:
            assert not asked.done(), asked.result().data
            time.sleep(0.02)
        assert panel.get("memory").status == 200
        assert panel.post("trim/propose", force=True, withModel=True).status >= 400
    shown = panel.get("trim").data
    assert (shown["isTrimming"], shown["model"]) == (False, "command:sh")
    assert shown["proposal"]["id"] == asked.result().data["id"]
    assert shown["proposal"]["model"].startswith("command:sh")


def test_a_request_cannot_name_the_model_and_one_that_cannot_open_leaves_the_rules(panel, home):
    home.write(RULE, SCRATCH)
    assert panel.post("trim/propose", force=True, model="command:true").status == 400
    proposal = panel.post("trim/propose", force=True, withModel=True).data
    assert (proposal["model"], proposal["entries"][1]["verdict"]) == (None, "REMOVE")
    assert "names no model" in proposal["warnings"][0]
