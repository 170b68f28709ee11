import getpass
import io
import json
import sys

from memtend.agent.mcp.toolbox import Toolbox, parse_grant
from memtend.api import Memtend
from tests.harness import RULE
from tests.skills.test_sweep import aged
from tests.web.panel import Panel


def last_by(home, *flags):
    return tuple(home.run("log", *flags).data["events"][0]["by"].values())


def test_each_surface_names_itself(home, repo, monkeypatch):
    me = getpass.getuser()
    home.write(RULE).run("memory", "add", "One.")
    assert last_by(home) == (me, "cli")
    Memtend(home.path).memory_add("Two.")
    assert last_by(home) == (me, "python")

    toolbox = Toolbox(home.path, None, parse_grant("all"))
    toolbox.call("memory_write", {"action": "add", "content": "Three."})
    assert last_by(home) == (me, "mcp")

    panel = Panel(home.profile)
    try:
        panel.post("undo", event=home.run("log").data["events"][0]["id"])
    finally:
        panel.stop()
    assert last_by(home) == (me, "panel")

    request = {"format": 1, "ask": "chat", "words": "undo", "sender": "telegram:7 (Ada)"}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(request).encode())))
    home.run("bridge")
    assert last_by(home) == ("telegram:7 (Ada)", "chat")

    aged(home, "idle", 200)
    for now in ("2098-01-01", "2099-01-01"):
        home.run("tick", "--now", now)
    assert last_by(home) == (me, "tick")

    corpus = Memtend(home.path, repo.commit({}).path)
    corpus.call("corpus write", title="Beta", claim="Beta is a fact.")
    assert last_by(home, "--repo", repo.path) == (me, "python")
