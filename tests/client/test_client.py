"""The typed client, and the choice of an agent through every surface."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from memtend.agent.mcp.toolbox import Toolbox, parse_grant
from memtend.api import Memtend, MemtendError
from memtend.cli.parser import load_command
from memtend.client import Client, agents, records
from memtend.client.memory import MemoryWrite
from memtend.curate import run
from memtend.curate.collapse import run as collapse
from memtend.skills.heal.rounds import DEFAULT_STEPS
from memtend.trim.propose import DEFAULT_TARGET
from tests.harness import FACT, HISTORY, RULE, TOKEN, memtend
from tests.web.panel import Panel

QUOTED = "To tidy up, run: memtend trim"


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "my notes" / "NOTES.md"
    path.parent.mkdir()
    path.write_text(f"# Notes\n\n- {RULE}\n- {HISTORY}\n- {QUOTED}\n")
    return path


def on(notes, *words):
    return memtend("--agent", "markdown", "--home", notes, *words)


def test_a_write_is_staged_read_approved_and_undone(home):
    client = Client(home.write(RULE).gate().path)
    staged = client.memory.write(MemoryWrite("add", "memory", FACT))
    [change] = client.queue.inbox().items
    assert isinstance(change, records.Change) and change.id == staged.id
    [shown] = client.queue.diff([change.id])
    client.queue.approve([change.id], expect=shown.digest)
    assert [entry.text for entry in client.memory.read("memory").entries] == [RULE, FACT]
    client.history.undo()
    assert home.entries() == [RULE]


def test_help_imports_no_host_and_an_audit_no_queue(home):
    def imported(*words):
        command = [sys.executable, "-X", "importtime", "-m", "memtend", *map(str, words)]
        return set(
            re.findall(
                r"memtend[\w.]+", subprocess.run(command, capture_output=True, text=True).stderr
            )
        )

    assert "memtend.hosts" not in imported("--help")
    found = imported("audit", "--home", home.write(RULE).path)
    assert "memtend.review.kinds" in found
    assert not found & {"memtend.gate.queue", "memtend.client.all_records"}


@pytest.mark.parametrize(
    ("command", "flag", "default"),
    [
        ("trim", "--target", DEFAULT_TARGET),
        ("skills heal", "--max-steps", DEFAULT_STEPS),
        ("curate run", "--max-steps", run.Options.max_steps),
        ("curate run", "--wall-clock-ms", run.Options.wall_clock_ms),
        ("curate collapse", "--concurrency", collapse.Options.concurrency),
        ("curate collapse", "--max-steps", collapse.Options.max_steps),
        ("curate collapse", "--wall-clock-ms", collapse.Options.wall_clock_ms),
    ],
)
def test_help_states_the_real_defaults(command, flag, default):
    [argument] = (one for one in load_command(command).arguments if one.spelling == flag)
    assert f"(default: {default})" in argument.settings["help"]


def test_help_and_completion_name_every_agent():
    assert memtend("completion", "bash", "--", "--agent", "").out.split() == list(agents())
    refused = memtend("audit", "--agent", "nobody")
    assert refused.status == 2
    assert all(name in refused.err and name in memtend("--help").out for name in agents())


def test_suggested_commands_work_when_pasted(notes):
    def paste(text):
        line = re.findall(r"memtend --agent .*", text)[-1]
        return memtend(*shlex.split(line)[1:])

    assert paste(on(notes, "audit").out).status == 0
    on(notes, "trim", "--force")
    assert "NOTES.md §2" in paste(on(notes, "status").out).out
    undone = paste(paste(on(notes, "trim", "apply").err.split("\n")[1]).out)
    assert (undone.status, HISTORY in notes.read_text()) == (0, True)
    assert "--agent markdown" in on(notes, "diff", "nothing", "--json").envelope["suggestions"][0]


def test_a_command_line_in_memory_is_shown_as_it_is(notes):
    assert QUOTED in on(notes, "memory", "list", "--target", "notes.md").out
    assert QUOTED in on(notes, "trim", "--force").out
    on(notes, "drift")
    notes.write_text(f"- {RULE}\n")
    assert QUOTED in on(notes, "drift").out


@pytest.mark.parametrize(
    "command", ["doctor", "bridge", "demo", "install hermes", "uninstall hermes"]
)
def test_a_command_for_hermes_refuses_another_agent(notes, command):
    refused = on(notes, *command.split())
    assert (refused.status, "only for Hermes" in refused.err) == (2, True)
    assert list(notes.parent.iterdir()) == [notes]


def test_init_status_and_tick_work_without_a_gate(notes):
    assert on(notes, "init", "--json").data["gate"] == {"memory": False, "skills": False}
    notes.write_text(f"- {RULE}\n")
    assert on(notes, "status", "--json").data["queue"]["drift"] == 1
    assert "Gate" not in on(notes, "status").out
    assert on(notes, "tick", "--json").data["failures"] == []


def test_a_folder_of_many_files_shows_only_the_fullest(notes):
    for number in range(20):
        notes.with_name(f"{number}.md").write_text(f"- Shelf {number} holds seeds.\n")
    page = on(notes.parent, "status").out
    assert ("NOTES.md" in page, "11 emptier files" in page) == (True, True)


def test_the_python_api_takes_an_agent(notes):
    tend = Memtend(notes, agent="markdown")
    assert list(tend.audit()["stores"]) == list(tend.call("status")["stores"]) == ["NOTES.md"]
    with pytest.raises(MemtendError) as refusal:
        tend.undo()
    assert "--agent markdown" in " ".join(refusal.value.suggestions)


@pytest.mark.parametrize(
    "wrong",
    [
        lambda path: Memtend(path).diff("notes", "1"),
        lambda path: Memtend(path).memory_add("Hello.", target="notes"),
        lambda path: Memtend(path, "").review(),
        lambda path: Memtend(path, agent="nobody").audit(),
    ],
)
def test_the_python_api_refuses_a_wrong_argument(home, wrong):
    with pytest.raises(MemtendError) as refusal:
        wrong(home.path)
    assert refusal.value.code == "ERR_INVALID_FLAG"


def test_mcp_offers_the_hosts_own_documents_and_only_tools_that_can_work(notes):
    toolbox = Toolbox(notes.parent, None, parse_grant("all"), agent="markdown")
    notes.with_name("LATER.md").write_text(f"- {FACT}\n")
    tools = {tool.name: tool.schema["properties"] for tool in toolbox.listing()}
    assert set(tools) == {"memory_read", "recall", "memory_audit", "trim_show", "trim_propose"}
    store = tools["trim_propose"]["verdicts"]["items"]["properties"]["store"]
    assert sorted(store["enum"]) == ["LATER.md", "NOTES.md"]
    read = json.loads(toolbox.call("memory_read", {"target": "later.md"}).text)
    assert [entry["store"] for entry in read["entries"]] == ["LATER.md"]


def test_the_panel_follows_a_folder_whose_files_come_and_go(notes):
    panel = Panel(Client(notes.parent, agent="markdown").host)
    try:
        assert panel.get("inbox").data["items"] == []
        notes.with_name("LATER.md").write_text(f"- {FACT}\n")
        assert len(panel.get("memory").data["stores"]) == 2
        [item] = panel.get("inbox").data["items"]
        which = {"kind": item["kind"], "id": item["id"]}
        digest = panel.get("change", **which).data["digest"]
        assert panel.post("change/approve", **which, digest=digest).data["decided"] == [item["id"]]
        for route in ("panel", "settings", "skills", "trim", "history", "memory/sizes"):
            assert panel.get(route).status == 200, route
    finally:
        panel.stop()


def test_the_panel_offers_only_the_controls_and_pages_that_a_host_has(notes, home):
    plain, hermes = Panel(Client(notes, agent="markdown").host), Panel(home.profile)
    try:
        assert [one.get("panel").data["hasSkills"] for one in (plain, hermes)] == [False, True]
        assert len(hermes.get("settings").data["offered"]) == 4
        assert plain.post("settings", control="hold", on=True).data["offered"] == ["hold"]
        for control in ("memoryGate", "skillsGate", "killSwitch"):
            assert plain.post("settings", control=control, on=True).code == "ERR_INVALID_FLAG"
    finally:
        plain.stop()
        hermes.stop()


@pytest.mark.parametrize("secret", [TOKEN, "ask-" + TOKEN, "x" * 40 + " " + TOKEN, "Vq81" * 20])
def test_a_secret_typed_as_a_name_is_not_echoed_in_part(home, secret):
    (home.write(RULE).path / ".env").write_text(f"SERVICE_PASSWORD={secret.split()[-1]}\n")
    commands = (["diff"], ["approve"], ["purge"], ["memory", "list", "--target"])
    said = [home.text(*command, secret).err for command in commands]
    toolbox, panel = Toolbox(home.path, None, parse_grant("all")), Panel(home.profile)
    try:
        said += [toolbox.call(secret, {}).text, toolbox.call("pending_status", {"id": secret}).text]
        said += [panel.get("change", kind=kind, id=secret).text for kind in ("drift", "memory")]
        said.append(panel.get("inbox", profile=secret).text)
    finally:
        panel.stop()
    assert all(said)
    assert [text for text in said if secret.split()[-1][4:16] in text] == []


def test_hints_for_one_entry_or_one_file_work_when_pasted(notes):
    def paste(text, command):
        line = re.findall(rf"memtend --agent .*? {command} .*", text)[-1]
        return memtend(*shlex.split(line)[1:])

    proposal = on(notes, "trim", "--force").out
    on(notes, "trim", "apply", "NOTES.md §2")
    assert HISTORY in paste(proposal, "recall").out
    on(notes.parent, "init")
    (odd := notes.with_name("it's, and.md")).write_text(f"- {FACT}\n")
    assert paste(on(notes.parent, "drift").out, "drift revert").status == 0
    assert not odd.exists() or FACT not in odd.read_text()


def test_an_undo_that_is_held_suggests_a_command_for_this_agent(notes):
    on(notes, "trim", "--force")
    on(notes, "trim", "apply", "rewrite NOTES.md §2 as Short.")
    notes.write_text(notes.read_text().replace("Short.", "Other."))
    assert re.search(r"stays as it is: .*memtend --agent markdown", on(notes, "undo").err)


def test_an_applied_trim_in_a_large_folder_shows_only_the_changed_file(notes):
    for number in range(20):
        notes.with_name(f"{number}.md").write_text(f"- Shelf {number} holds seeds.\n")
    on(notes.parent, "trim", "--force")
    page = on(notes.parent, "trim", "apply", "remove NOTES.md §2").out
    assert [line.split()[2] for line in page.split("\n") if "░" in line] == ["NOTES.md"]


def test_a_digest_is_headed_with_the_file_that_is_tended(notes):
    on(notes, "init")
    notes.write_text(f"- {RULE}\n")
    assert on(notes, "tick").out.startswith(f"memtend, {notes}\n")
