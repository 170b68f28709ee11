"""The commands, as real processes."""

import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from memtend.client.sample_corpus import plant
from memtend.web.api import ROUTES
from tests.harness import FACT
from tests.hosts.project import Project
from tests.web.panel import Client

WITHOUT_THE_EXTRA = (
    "import sys; sys.modules.update(dict.fromkeys(['arro3', 'pydantic_monty', 'selectolax']));"
    "from memtend.cli.app import main; sys.exit(main())"
)


@contextmanager
def running(*command, stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *command], **pipes) as process:
        try:
            address = process.stdout.readline()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}\n", address)
            yield Client(address.strip())
        finally:
            process.send_signal(stop)
            errors = process.communicate(timeout=20)[1]
    assert (process.returncode, "Traceback" in errors) == (0, False), errors


def test_it_serves_without_the_corpus_extra_and_stops_with_a_stream_open(home, tmp_path):
    plant(tmp_path / "corpus")
    words = ("--home", home.write(FACT).path, "--repo", tmp_path / "corpus", "serve", "--port", "0")
    with running("-c", WITHOUT_THE_EXTRA, *words, stop=signal.SIGINT) as panel:
        for route in ("inbox", "memory", "skills", "corpus", "history", "settings"):
            assert panel.get(route).status == 200
        assert panel.raw("GET", "/api/openapi.json").envelope["paths"]["/api/branch"]
        assert panel.get("corpus/search", query="pump").code == "ERR_MISSING_EXTRA"
        stream = panel.events()
        assert next(stream)[0] == "changed"


@pytest.mark.parametrize(
    ("flags", "agents"),
    [
        ((), {"hermes", "codex"}),
        (("--alone",), {"hermes"}),
        (("--origin", "https://a.example"), {"hermes"}),
    ],
)
def test_a_panel_that_is_shared_offers_no_other_agent(home, tmp_path, flags, agents):
    project = Project(tmp_path, "codex")
    project.put("AGENTS.md", f"- {FACT}\n")
    project.put("global/config.toml", f'[projects."{project.root}"]\ntrust_level = "trusted"\n')
    words = ("--home", home.write(FACT).path, "serve", "--port", "0", *flags)
    with running("-m", "memtend", *words, stop=signal.SIGINT) as panel:
        assert {place["agent"] for place in panel.get("panel").data["places"]} == agents


def test_the_demo_has_something_on_every_page_and_leaves_nothing_behind():
    with running("-m", "memtend", "demo", "--serve", stop=signal.SIGTERM) as panel:
        kinds = panel.get("inbox").data["kinds"]
        assert kinds.keys() == {"memory", "skills", "trim", "drift", "curate", "contradiction"}
        states = panel.get("skills").data["counts"]
        assert states.keys() == {"active", "stale", "archived", "failing", "pinned"}
        assert len(panel.get("memory/sizes").data["sizes"]["MEMORY"]) > 5
        assert panel.get("history").data["total"] > 5
        home, _ = (Path(one["home"]) for one in panel.get("panel").data["profiles"])
    assert not home.exists()


@pytest.mark.parametrize("words", [("--port", "70000"), ("--host", ""), ("--origin", "*")])
def test_a_wrong_flag_is_explained(home, words):
    assert home.run("serve", *words).code == "ERR_INVALID_FLAG"


def test_a_busy_port_and_a_weak_token_are_refused(home, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert "--port 0" in home.text("serve", "--port", port).err
        monkeypatch.setenv("MEMTEND_PANEL_TOKEN", "short")
        assert "MEMTEND_PANEL_TOKEN" in home.text("serve", "--port", port).err


def test_the_manual_lists_every_route():
    manual = (Path(__file__).parents[2] / "docs/panel.md").read_text("utf-8")
    assert [
        r.path for r in ROUTES if f"`{r.method} {r.path.removeprefix('/api/')}`" not in manual
    ] == []
