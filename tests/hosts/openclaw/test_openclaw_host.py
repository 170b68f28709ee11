"""Where OpenClaw's files are, what loads of them, and which keys it holds."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from memtend.core.errors import MemtendError
from memtend.core.text import utf16_length
from memtend.hosts.find import locate
from memtend.hosts.openclaw import templates
from memtend.hosts.openclaw.host import known_projects
from memtend.hosts.openclaw.own_model import open_model
from memtend.hosts.secrets import env_secrets
from tests.harness import FACT, RULE


def numbered(count, word="Berth"):
    return "".join(f"- {word} {n:04} holds the boat with the 🦞 flag.\n" for n in range(count))


def database(path, *statements):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(";".join(statements))


def test_a_workspace_is_the_same_however_it_is_named(claw, monkeypatch):
    claw.write("memory/2026-01-02.md", "")
    claw.write("MEMORY.md", f"- {FACT}\n")
    claw.configure(agents={"defaults": {"bootstrapMaxChars": 900}})
    names = [(None, None), (claw.state, None), (claw.workspace, None), (None, claw.workspace)]
    names.append((claw.state, claw.workspace / "memory"))

    hosts = [locate(home, "openclaw", project=project) for home, project in names]

    seen = {(h.home, h.location, h.state, h.documents["MEMORY.md"].cap) for h in hosts}
    assert seen == {(claw.workspace, claw.state, hosts[0].state, 900)}


@pytest.mark.parametrize(
    ("variable", "value", "workspace"),
    [
        ("OPENCLAW_STATE_DIR", "~/state", "state/workspace"),
        ("OPENCLAW_PROFILE", "work", ".openclaw-work/workspace"),
        ("OPENCLAW_HOME", "~/other", "other/.openclaw/workspace"),
        ("OPENCLAW_WORKSPACE_DIR", "~/desk", "desk"),
        ("OPENCLAW_CONFIG_PATH", "~/own.json5", "named"),
    ],
)
def test_its_variables_are_followed(claw, monkeypatch, variable, value, workspace):
    user = claw.state.parent
    (user / workspace).mkdir(parents=True)
    (user / "own.json5").write_text("{agents: {defaults: {workspace: '~/named',},}, /* end */}")
    monkeypatch.setenv(variable, value)

    assert locate(None, "openclaw").home == user / workspace


@pytest.mark.parametrize(
    ("agents", "workspaces"),
    [
        ({"entries": {"solo": {}}}, ["workspace"]),
        ({"entries": {"a": {}, "Big B": {"default": True}}}, ["workspace", "workspace-a"]),
        ({"entries": {"a": {}, "main": {}}}, ["workspace-main", "workspace-a"]),
        ({"list": [{"id": "a"}, {"id": "Big B"}]}, ["workspace", "workspace-big-b"]),
        ({"defaults": {"workspace": "${DESK}"}, "entries": {"a": {}, "b": {}}}, ["d/a", "d/b"]),
        ({"$include": "more/agents.json5", "entries": {"b": {"workspace": "y"}}}, ["x", "y"]),
    ],
)
def test_each_agent_has_its_workspace(claw, agents, workspaces):
    for name in (*workspaces, "more"):
        (claw.state / name).mkdir(parents=True, exist_ok=True)
    (claw.state / ".env").write_text("DESK=d\n")
    (claw.state / "more/agents.json5").write_text("{entries: {a: {workspace: 'x'}}}")
    claw.configure(agents=agents)

    expected = [claw.state / name for name in workspaces]
    assert known_projects(claw.state) == expected
    assert [host.home for host in claw.host.siblings().values()] == expected
    assert locate(claw.state, "openclaw", project=expected[-1]).home == expected[-1]


def test_the_working_directory_picks_a_workspace_but_not_a_coding_project(claw, monkeypatch):
    other, project = claw.state / "workspace-b", claw.state.parent / "project"
    for folder in (other, project):
        folder.mkdir()
        (folder / "AGENTS.md").write_text(f"- {RULE}\n")
    claw.configure(agents={"list": [{"id": "a"}, {"id": "b"}]})

    for folder, workspace in ((other, other), (project, claw.workspace)):
        monkeypatch.chdir(folder)
        assert locate(None, "openclaw").home == workspace


def test_a_folder_that_is_no_workspace_is_refused_with_those_that_are(claw, tmp_path):
    with pytest.raises(MemtendError) as raised:
        locate(claw.state, "openclaw", project=tmp_path)

    assert raised.value.code == "ERR_NOT_FOUND"
    assert str(claw.workspace) in raised.value.suggestions[0]


@pytest.mark.parametrize(
    "text",
    ["{a:\n hunter2hunter2}", "[]", "[" * 5000, "{$include: 'openclaw.json'}", "{$include: 'x'}"],
    ids=lambda text: text[:20],
)
def test_a_broken_config_is_named_and_not_quoted(claw, text):
    (claw.state / "openclaw.json").write_text(text)

    ran = claw.run("audit")

    assert ran.code == "ERR_CONFIG"
    assert "hunter2" not in ran.out


def test_only_what_loads_as_widely_can_stand_in_for_a_rule(claw):
    for name in ("MEMORY.md", "USER.md", "SOUL.md", "AGENTS.md"):
        claw.write(name, f"- {RULE}\n")

    assert list(claw.host.documents) == ["AGENTS.md", "SOUL.md", "USER.md", "MEMORY.md"]
    assert claw.flags() == {(name, 1, "duplicate") for name in ("SOUL.md", "USER.md", "MEMORY.md")}


@pytest.mark.parametrize(("name", "cap"), [("USER.md", 4_000), ("MEMORY.md", 20_000)])
def test_the_middle_is_cut_one_unit_over_the_cap(claw, name, cap):
    text = "\ufeff" + numbered(cap // 47).replace("\n", "\r\n")
    full = text + "# ".ljust(cap - utf16_length(text), "x")
    claw.write(name, f"{full}\n\n")
    assert claw.loading(name)[1:] == ((full,), {}, None)

    claw.write(name, f"{full}x")
    gauges, (shown,), hidden, _ = claw.loading(name)

    entries = claw.host.read(name).entries
    assert gauges[0].used == cap + 1
    assert utf16_length(shown) <= cap
    assert set(hidden) == {at for at, entry in enumerate(entries) if entry not in shown} != set()
    assert 0.7 < min(hidden) / len(entries) < 0.76
    assert "only a part" in hidden[min(hidden)].reason
    assert "never sees" in hidden[min(hidden) + 1].reason


def test_the_digest_of_agents_md_saves_an_urgent_rule_from_the_middle(claw):
    claw.write("AGENTS.md", f"{numbered(400)}- {RULE}\n- {FACT}\n{numbered(400, 'Slip')}")

    hidden = claw.loading("AGENTS.md").hidden

    assert 400 not in hidden
    assert 401 in hidden


def test_earlier_files_use_up_the_total(claw):
    claw.configure(agents={"defaults": {"bootstrapTotalMaxChars": 3_000}})
    for name in ("AGENTS.md", "SOUL.md", "MEMORY.md"):
        claw.write(name, numbered(40))

    first, second, last = map(claw.loading, claw.host.documents)

    assert not first.hidden
    assert "bootstrapTotalMaxChars" in min(second.hidden.values()).mend
    assert last.why_not
    assert last.gauges[1].shared_by == ("AGENTS.md", "SOUL.md", "MEMORY.md")
    assert last.gauges[1].used > last.gauges[1].cap


def test_whole_files_that_never_load_are_named(claw):
    claw.write("real.txt", f"- {RULE}\n")
    (claw.workspace / "AGENTS.md").symlink_to("real.txt")
    (claw.workspace / "SOUL.md").write_text("- Be brief.\n", encoding="utf-16")
    claw.write("user.md", "- Lives in Bergen.\n")
    claw.write("users/ann/USER.md", numbered(100))
    claw.write("BOOTSTRAP.md", "- Ask for a name.\n")
    claw.write("TOOLS.md", "# Tools\n\n```\nThe printer is called quill.\n```\n")
    claw.write("HEARTBEAT.md", "- Look at the tide table.\n")
    database(
        claw.state / "state/openclaw.sqlite",
        "CREATE TABLE workspace_setup_state (workspace_path, setup_completed_at)",
        f"INSERT INTO workspace_setup_state VALUES ('{claw.workspace}', '2026-01-01')",
    )

    names = {*claw.host.documents, "user.md"}
    assert len(names) == 7
    assert claw.flags() == {(name, 0, "unloaded") for name in names}


def test_a_retired_file_with_nothing_of_the_owners_is_no_fault(claw, monkeypatch):
    claw.write("TOOLS.md", "# TOOLS.md\r\n\r\n* _Device_ nicknames\r\n\r\n---\r\n")
    claw.write("HEARTBEAT.md", "# Beat\n\n<!-- Tasks\ngo here. -->\n\n- [ ]\n\n```\n# None\n```\n")

    assert claw.flags() == set()


def test_dreamings_reports_are_not_compared_with(claw):
    claim = "- The staging database listens on port 6543.\n"
    block = f"<!-- openclaw:dreaming:light:start -->\n{claim}<!-- openclaw:dreaming:light:end -->\n"
    claw.write("MEMORY.md", "- The staging database listens on port 5432.\n")
    claw.write("memory/dreaming/light/2026-01-02.md", claim)
    claw.write("memory/2026-01-02.md", block)
    assert claw.flags() == set()

    claw.write("memory/2026-01-02.md", claim)
    assert claw.flags() == {("MEMORY.md", 1, "outdated")}


def test_a_new_report_in_a_daily_note_is_no_drift_but_a_lost_line_is(claw):
    def note(line, report):
        start, end = (f"<!-- openclaw:dreaming:rem:{edge} -->" for edge in ("start", "end"))
        claw.write("memory/2026-01-02.md", f"- {line}\n\n{start}\n- {report}\n{end}\n")

    note(FACT, "Boats")
    claw.run("status")
    note(FACT, "Tides")
    assert claw.run("drift").data["drift"] == []

    note(RULE, "Tides")
    assert len(claw.run("drift").data["drift"]) == 1


def test_its_keys_are_known_wherever_it_keeps_them(claw):
    keys = [f"k{n}Zq81vLm07TtXw" for n in range(6)]
    login = json.dumps({"profiles": {"a": {"access": keys[0], "provider": "Harbour9Cloud"}}})
    database(
        claw.state / "agents/main/agent/openclaw-agent.sqlite",
        "CREATE TABLE auth_profile_store (store_json)",
        f"INSERT INTO auth_profile_store VALUES ('{login}')",
    )
    (claw.state / "agents/main/agent/auth-profiles.json").write_text(json.dumps({"key": keys[1]}))
    (claw.state / ".env").write_text(f"MAIL_PASSWORD={keys[2]}\n")
    claw.configure(
        channels={"telegram": {"botToken": keys[3]}},
        env={"vars": {"TIDE_KEY": keys[4]}},
        models={"providers": {"own": {"apiKey": keys[5], "baseUrl": "http://127.0.0.1:1/v1"}}},
        hooks={"defaultSessionKey": "agent:main:hook:Ingress7"},
    )

    assert env_secrets(claw.host) == set(keys)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Stand in for the program on the PATH, with these lines of Python."""

    def install(lines):
        path = tmp_path / "bin/openclaw"
        path.parent.mkdir()
        path.write_text(f"#!{sys.executable}\nimport json, sys\n{lines}\n")
        path.chmod(0o755)
        monkeypatch.setenv("PATH", os.fspath(path.parent))

    return install


def test_a_question_is_one_argument_and_too_long_a_one_is_refused(program):
    program("print('[plugin] up'); print(json.dumps({'outputs': [{'text': repr(sys.argv[-2:])}]}))")
    model = open_model("own/large")

    assert model("-x", ["é\0"], []).text == repr(["--model=own/large", "--prompt=-x\n\né\n"])
    with pytest.raises(MemtendError) as raised:
        model("", ["é" * 66_000], [])
    assert raised.value.code == "ERR_LIMIT"


@pytest.mark.parametrize("lines", ["sys.exit(1)", "print('hello')", "print('{\"outputs\": []}')"])
def test_a_program_that_gives_no_answer_is_reported(program, lines):
    program(lines)

    with pytest.raises(MemtendError) as raised:
        open_model(None)("", ["hi"], [])
    assert raised.value.code == "ERR_MODEL_UNAVAILABLE"


def test_a_templates_words_are_flagged_only_against_the_owners(claw, monkeypatch):
    form, ban = "**Pet:**\n  _(fill this in)_", "Never water the cactus on Mondays."
    keys = " ".join(map(templates._key, (RULE, form, ban)))
    monkeypatch.setattr(templates, "_ENTRIES", keys)
    claw.write("AGENTS.md", f"- {RULE}\n- {ban}\n")
    claw.write("SOUL.md", f"- {RULE}\n- {form}\n")
    assert claw.flags() == set()

    claw.write("SOUL.md", f"- {RULE}\n- {form}\n- Always water the cactus on Mondays.\n")
    claw.write("USER.md", f"- {FACT}\n- {FACT}\n")
    claw.write("AGENTS.md", f"- {RULE}\n- {ban}\n- {RULE}\n")

    assert claw.flags() == {
        ("AGENTS.md", 2, "conflict"),
        ("AGENTS.md", 3, "duplicate"),
        ("USER.md", 2, "duplicate"),
    }


def test_a_dropped_entry_is_recalled_though_a_daily_note_has_it(claw):
    claw.write("MEMORY.md", f"- {RULE}\n- {FACT}\n")
    claw.write("memory/2026-01-02.md", f"- {FACT}\n- It rained.\n")
    claw.run("status")
    claw.write("MEMORY.md", f"- {RULE}\n")
    claw.write("memory/2026-01-02.md", f"- {FACT}\n- The sun shone.\n")
    claw.run("status")

    assert [hit["text"] for hit in claw.run("recall", FACT).data["hits"]] == [FACT]
    assert claw.run("recall", "sun shone").data["hits"] == []


def test_a_file_that_was_skipped_is_not_said_to_load_whole(claw):
    (claw.workspace / "SOUL.md").write_bytes(b"- caf\xe9\n")

    assert "isUnlimited" not in claw.run("audit").data["stores"]["SOUL.md"]
