import pytest

from tests.harness import HISTORY, Home, memtend
from tests.hosts.project import Project, bullets


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path, "claude")
    project.put("CLAUDE.md", bullets(HISTORY))
    (project.root / "src").mkdir()
    monkeypatch.chdir(project.root / "src")
    return project


def test_the_one_agent_with_files_here_is_taken(project):
    (project.home.parent / ".codex").mkdir()
    (project.home.parent / ".codex" / "AGENTS.md").write_text("- Be brief.\n")

    report = memtend("audit", "--json").data

    assert (report["agent"], report["project"]) == ("claude", str(project.root))
    assert [flag["store"] for flag in report["flags"]] == ["CLAUDE.md"]
    assert "memtend --agent claude trim" in memtend("audit").out


def test_two_that_fit_are_named(project):
    (project.home.parent / ".codex").mkdir()
    project.put("AGENTS.md", "- Be brief.\n")

    ran = memtend("audit", "--json")

    assert ran.code == "ERR_NOT_FOUND"
    assert ran.envelope["suggestions"] == ["Pass: --agent claude", "Pass: --agent codex"]


def test_a_hermes_profile_comes_first_unless_a_project_is_named(project):
    Home(project.home.parent / ".hermes").write(HISTORY)

    assert memtend("audit", "--json").data["agent"] == "hermes"
    assert memtend("audit", "--json", "--project", project.root).data["agent"] == "claude"


def test_a_missing_profile_that_was_named_is_not_replaced(project, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(project.root / "gone"))

    assert "gone does not exist" in memtend("audit").err


def test_beside_a_corpus_no_agent_is_chosen(project, repo):
    assert memtend("log", "--repo", repo.path, "--json").status == 0
    assert "Pass: --agent claude" in memtend("audit", "--repo", repo.path).err


def test_agents_lists_those_with_a_folder(project):
    user = project.home.parent
    Home(user / ".hermes")
    (user / ".claude.json").write_text(f'{{"projects": {{"{project.root}": {{}}}}}}')

    assert memtend("agents", "--json").data["agents"] == [
        {"agent": "hermes", "home": str(user / ".hermes"), "projects": []},
        {"agent": "claude", "home": str(project.home), "projects": [str(project.root)]},
    ]


def test_agents_says_so_if_there_is_none():
    assert "No agent has a folder" in memtend("agents").out


@pytest.fixture
def workspace(project):
    workspace = project.home.parent / ".openclaw" / "workspace"
    (workspace / "memory").mkdir(parents=True)
    (workspace / "AGENTS.md").write_text("- Be brief.\n")
    (project.home.parent / ".codex").mkdir()
    return workspace


@pytest.mark.parametrize("inner", ["", "memory"])
def test_in_its_workspace_openclaw_is_meant(workspace, monkeypatch, inner):
    assert memtend("audit", "--json", "--project", workspace / inner).data["agent"] == "openclaw"
    monkeypatch.chdir(workspace / inner)
    assert memtend("audit", "--json").data["agent"] == "openclaw"


def test_a_project_kept_in_a_workspace_is_not_openclaws(workspace, monkeypatch):
    (workspace / "shop" / ".git").mkdir(parents=True)
    (workspace / "shop" / "CLAUDE.md").write_text("- Use tabs.\n")
    monkeypatch.chdir(workspace / "shop")

    assert memtend("audit", "--json").data["agent"] == "claude"


def test_a_project_that_is_not_there_is_named(project):
    assert "gone does not exist" in memtend("audit", "--project", project.root / "gone").err


@pytest.mark.parametrize("command", ["audit", "tick", "init"])
def test_with_no_profile_the_other_agents_are_named(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert "--agent claude, codex or openclaw" in memtend(command).err


def test_a_broken_config_is_reported_and_no_absent_agent_stands_in(tmp_path, monkeypatch):
    state = tmp_path / "user" / ".openclaw"
    (state / "workspace").mkdir(parents=True)
    (state / "workspace" / "AGENTS.md").write_text("- Be brief.\n")
    (state / "openclaw.json").write_text("{")
    monkeypatch.chdir(state / "workspace")

    assert "openclaw.json" in memtend("audit").err


def test_another_agents_broken_config_is_not_in_the_way(project, workspace):
    (workspace.parent / "openclaw.json").write_text("{")

    assert memtend("audit", "--json").data["agent"] == "claude"
