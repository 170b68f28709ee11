"""What `doctor` and the digest say of the plugin, beside a real Hermes."""

import os
import subprocess
import sys

import pytest

from memtend.agent.hermes import payload
from tests.compat.scripted_agent import scripted_agent


def plugin_checks(home):
    ran = home.run("doctor")
    checks = (check for check in ran.data["checks"] if check["name"] == "plugin")
    return ran.status, [check["message"] for check in checks if check["status"] != "ok"]


@pytest.fixture
def broken_release(monkeypatch):
    """From the call on, memtend's own plugin imports what no Hermes has."""
    sound = payload.plugin_files

    def broken(*arguments):
        files = sound(*arguments)
        files["plugins/memtend/link.py"] += b"import gone_from_hermes\n"
        return files

    return lambda: monkeypatch.setattr(payload, "plugin_files", broken)


def test_a_plugin_that_ran_once_and_cannot_be_imported_since(
    home, hermes_python, monkeypatch, broken_release
):
    with scripted_agent(hermes_python, home, "--no-model") as agent:
        monkeypatch.setenv("MEMTEND_HERMES_PYTHON", hermes_python)
        before = home.theirs()
        assert plugin_checks(home) == (0, ["Hermes has not loaded the plugin since the install."])
        assert home.theirs() == before
        agent.does()
    assert plugin_checks(home) == (0, [])

    broken_release()
    home.run("install", "hermes")
    status, [message] = plugin_checks(home)
    assert (status, "gone_from_hermes" in message) == (1, True)
    assert "Hermes cannot load the plugin" in home.run("tick").data["digest"]


def test_an_agent_that_works_without_it_shows_where_hermes_is_not_found(
    home, hermes_python, broken_release
):
    broken_release()
    with scripted_agent(hermes_python, home) as agent:
        assert plugin_checks(home)[0] == 0
        agent.does()
    status, [message] = plugin_checks(home)
    assert (status, message.startswith("The plugin has not loaded")) == (1, True)


@pytest.mark.skipif(os.name != "posix", reason="only there can a name hold a backslash")
def test_hermes_reads_a_windows_path_as_install_wrote_it(
    home, hermes, hermes_python, tmp_path, monkeypatch
):
    python = tmp_path / r"C:\Users\Zoë O'Neil\new tools\x86\python.exe"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(payload, "_START", (str(python), *payload._START[1:]))
    home.run("install", "hermes", "--no-model")
    server, status = hermes(
        home,
        """
        from hermes_cli.config import load_config
        from model_tools import handle_function_call
        result = load_config()["mcp_servers"]["memtend"], handle_function_call("memory_read", {})
        """,
    )
    assert [server["command"], *server["args"]] == payload.command(home.profile, None, "mcp")
    assert server["command"] == str(python)
    assert '"entries"' in status
    subprocess.run([hermes_python, home.path / payload.SCRIPT], check=True)
    assert (home.path / "memtend/tick.json").exists()
