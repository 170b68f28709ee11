import json
import subprocess
import sys

import pexpect
import pytest
import yaml

from memtend.agent.hermes import payload
from tests.harness import RULE

CONFIGS = {
    "none": None,
    "comments only": "# nothing yet\n",
    "block list": "plugins:\n  enabled:  # mine\n    - a  # first\n    - b\n  disabled:\n"
    "  - memtend\n  - c\nmemory:\n  write_approval: off  # for now\n",
    "flow": "{memory: {write_approval: 1}, plugins: {enabled: [a, b]}, mcp_servers: {x: {a: u}}}\n",
    "empty sections": "memory:\nskills: {}\nplugins:\n  enabled:\nmcp_servers: ~\nmodel: m\n",
    "windows": "\ufeffmodel: m\r\n\r\nskills:\r\n  disabled: [x]\r\n",
    "already on": "memory: {write_approval: true}\nplugins: {enabled: [], disabled: [memtend]}\n",
}


@pytest.fixture(autouse=True)
def _quick_start(monkeypatch, request):
    """Starting a second interpreter is slow, so only the tests about that do it."""
    if "start" not in request.node.name:
        monkeypatch.setattr(payload, "starts", lambda *_: True)


def config(home):
    return yaml.safe_load((home.path / "config.yaml").read_bytes())


def jobs(home):
    return json.loads((home.path / "cron/jobs.json").read_text())["jobs"]


def problems(home):
    checks = home.run("doctor").data["checks"]
    return {check["name"]: check["fix"] for check in checks if check["status"] == "problem"}


@pytest.mark.parametrize("text", CONFIGS.values(), ids=CONFIGS)
def test_install_repeats_and_uninstall_restores_every_byte(home, text):
    home.write(RULE)
    if text is not None:
        (home.path / "config.yaml").write_bytes(text.encode())
    before = home.theirs()
    planned = home.run("install", "hermes", "--dry-run").data["changes"]
    assert home.theirs() == before
    assert not home.profile.state.exists()

    assert home.run("install", "hermes").data["changes"] == planned
    values, installed = config(home), home.theirs()
    assert values["memory"]["write_approval"] is values["skills"]["write_approval"] is True
    assert "memtend" in values["plugins"]["enabled"]
    assert "memtend" not in values["plugins"].get("disabled", [])
    assert values["mcp_servers"]["memtend"]["args"][-3:] == ["--home", str(home.path), "mcp"]
    assert installed["config.yaml"].count(b"#") == (text or "").count("#")
    assert home.run("drift").data["drift"] == []
    assert problems(home) == {}

    assert home.run("install", "hermes").data["changes"] == []
    assert home.theirs() == installed
    assert home.run("uninstall", "hermes").status == 0
    after = home.theirs()
    if text == CONFIGS["block list"]:  # it returns to the end of the list
        after["config.yaml"] = after["config.yaml"].replace(b"c\n  - memtend", b"memtend\n  - c")
    assert after == before
    assert home.run("uninstall", "hermes").data["changes"] == []


def test_what_the_owner_changed_since_stays(home):
    home.put("cron/jobs.json", '{"jobs": [{"id": "theirs"}]}')
    home.put("skills/.curator_state", '{"paused": false, "run_count": 3}')
    home.run("install", "hermes", "--deliver", "telegram")
    values = config(home)
    values["memory"] = {"write_approval": False, "memory_char_limit": 9}
    values["plugins"]["enabled"].append("other")
    values["mcp_servers"]["other"] = {"url": "u"}
    home.put("config.yaml", yaml.safe_dump(values))  # as Hermes rewrites it
    mine = home.skill("memory-trim", "My own way.").read_text()

    assert home.run("install", "hermes").data["changes"] == []
    assert [job.get("deliver") for job in jobs(home)] == [None, "telegram"]
    assert "stays" in home.run("uninstall", "hermes").err
    assert config(home) == {
        "memory": {"write_approval": False, "memory_char_limit": 9},
        "plugins": {"enabled": ["other"]},
        "mcp_servers": {"other": {"url": "u"}},
    }
    assert jobs(home) == [{"id": "theirs"}]
    assert (home.path / "skills/memory-trim/SKILL.md").read_text() == mine
    state = json.loads((home.path / "skills/.curator_state").read_text())
    assert state == {"paused": False, "run_count": 3}


def test_the_mcp_server_can_be_declined_later(home):
    home.run("install", "hermes")
    home.run("install", "hermes", "--no-mcp")
    assert home.run("install", "hermes").data["changes"] == []
    assert "mcp_servers" not in config(home)


def test_what_was_the_owners_before_stays(home):
    home.put("config.yaml", "mcp_servers:\n  memtend: {command: mine}\n")
    home.put("skills/.curator_state", '{"paused": true}')
    home.put("skills/ops/memory-trim/SKILL.md", "mine")
    before = home.theirs()
    assert "memtend:memory-trim" in home.run("install", "hermes", "--no-gate").err
    assert config(home) == {
        "mcp_servers": {"memtend": {"command": "mine"}},
        "plugins": {"enabled": ["memtend"]},
        "memtend": {"trim_model": "hermes"},
    }
    home.run("uninstall", "hermes")
    assert home.theirs() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.yaml", "x: [oops"),
        ("config.yaml", "plugins: {enabled: yes}"),
        ("config.yaml", "memory: 3"),
        ("cron/jobs.json", '{"jobs": [{'),
        ("plugins/memtend/__init__.py", "# someone else's"),
    ],
)
def test_a_profile_that_cannot_take_it_is_left_alone(home, name, text):
    home.put(name, text)
    before = home.theirs()
    ran = home.run("install", "hermes")
    assert (ran.status, ran.code in ("ERR_CONFIG", "ERR_STORAGE")) == (1, True)
    assert home.theirs() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal")
def test_it_asks_on_a_terminal_and_the_script_starts_a_tick_on_the_corpus(home, tmp_path):
    corpus = tmp_path / "corpus"
    home.run("corpus", "init", "--repo", corpus)
    program, *words = home.command("install", "hermes", "--repo", str(corpus))
    child = pexpect.spawn(program, words, encoding="utf-8")
    child.expect("Go ahead")
    assert "cron/jobs.json" in child.before
    assert home.theirs() == {}
    child.sendline("y")
    child.expect("Restart Hermes")
    assert config(home)["mcp_servers"]["memtend"]["args"][-3:] == ["--repo", str(corpus), "mcp"]

    write = home.stage("memory", action="add", content=RULE)
    (tmp_path / "memtend.py").write_text("raise SystemExit('the wrong memtend')")
    script = [sys.executable, home.path / "scripts/memtend-tick.py"]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert write in done.stdout


def test_doctor_finds_a_plugin_that_cannot_start(home):
    home.run("install", "hermes")
    home.put("plugins/memtend/launch.json", '{"command": ["/no/such/python"]}')
    assert "cannot start" in home.text("doctor").out


@pytest.mark.parametrize(
    ("check", "name", "text"),
    [
        ("plugin", "plugins/memtend/writes.py", "# older"),
        ("plugin", "scripts/memtend-tick.py", ""),
        ("curator", "skills/.curator_state", "{}"),
        ("schedule", "cron/jobs.json", '{"jobs": []}'),
    ],
)
def test_doctors_advice_mends_the_install(home, check, name, text):
    home.run("install", "hermes")
    home.put(name, text)
    assert home.run("doctor").status == 1
    assert problems(home) == {check: "Run: memtend install hermes"}
    home.run("install", "hermes")
    assert home.run("doctor").status == 0


@pytest.mark.parametrize(
    ("check", "name", "text"),
    [
        ("config", "config.yaml", "x: [oops"),
        ("gate", "config.yaml", "memory: {write_approval: 1}"),
        ("gate", "pending/memory/a.json", "{"),
        ("files", "pending", "a file"),
        ("skills", "skills/.usage.json", "{"),
        ("memory", "memories/USER.md", "\0"),
        ("ledger", "memtend/ledger.jsonl", "{}"),
        ("mcp", "config.yaml", "mcp_servers: {memtend: {command: /no/such/program}}"),
        ("models", "config.yaml", "memtend: {trim_model: hermes}"),
        ("schedule", "memtend/tick.json", '{"format": 1, "at": "2026-01-01T00:00:00Z"}'),
    ],
)
def test_doctor_names_each_problem_and_changes_nothing(home, check, name, text):
    assert problems(home) == {}
    home.put(name, text)
    before = home.theirs(), home.ours()
    assert problems(home)[check]
    assert (home.theirs(), home.ours()) == before


def trim_model(home):
    return config(home).get("memtend", {}).get("trim_model")


def test_the_agents_model_is_announced_and_can_be_declined_for_good(home):
    assert "model provider" in " ".join(home.text("install", "hermes").out.split())
    assert trim_model(home) == "hermes"
    home.run("install", "hermes", "--no-model")
    assert trim_model(home) is None
    assert home.run("install", "hermes").data["changes"] == []


@pytest.mark.parametrize("own", ["fake", "hermes", ""])
def test_a_model_that_the_owner_set_before_stays(home, own):
    home.run("config", "set", "memtend.trim_model", own)
    for words in (["install"], ["install", "--no-model"], ["uninstall"]):
        home.run(words[0], "hermes", *words[1:])
        assert trim_model(home) == own


def test_a_model_that_the_owner_changed_or_took_out_since_stays_so(home):
    home.run("install", "hermes")
    path = home.path / "config.yaml"
    path.write_text(path.read_text().replace("trim_model: hermes", "heal: false"))
    assert home.run("install", "hermes").data["changes"] == []
    home.run("config", "set", "memtend.trim_model", "fake")
    home.run("uninstall", "hermes")
    assert trim_model(home) == "fake"
