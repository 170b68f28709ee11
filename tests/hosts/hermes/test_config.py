import pytest

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.hosts.hermes.config import read_config
from memtend.hosts.hermes.host import locate
from memtend.hosts.skills.catalog import read_catalog
from memtend.trim.snapshot import take_snapshot


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffmemory:\r\n  memory_char_limit: 5000  # more\r\n",
        "memory: {memory_char_limit: '5000'}",
        "memory: {memory_char_limit: 5_000}",
        "memory: {memory_char_limit: 1}\nmemory: {memory_char_limit: 5000}",
        "memory:\n  memory_char_limit: ${LIMIT}",
    ],
)
def test_ceilings_are_read_as_hermes_reads_them(home, monkeypatch, text):
    monkeypatch.setenv("LIMIT", "5000")
    home.put("config.yaml", text)
    config = read_config(home.profile)
    assert (config.ceiling("MEMORY"), config.ceiling("USER")) == (5000, 1375)


@pytest.mark.parametrize(
    "text",
    [
        "key: [hunter2",
        "- a list",
        "memory: {memory_char_limit: lots}",
        "memory: {memory_char_limit: 0}",
        "[" * 5000,
    ],
    ids=range(5),
)
def test_a_bad_config_is_named_but_never_quoted(home, text):
    home.put("config.yaml", text)
    with pytest.raises(MemtendError, match=r"config\.yaml") as error:
        read_config(home.profile).ceiling("MEMORY")
    assert "hunter2" not in error.value.message


def test_the_flag_beats_the_variable_which_beats_the_active_profile(home, tmp_path, monkeypatch):
    root = tmp_path / "user" / ".hermes"
    (root / "profiles" / "work").mkdir(parents=True)
    assert locate().home == root
    (root / "active_profile").write_text("work\n")
    assert locate().home == root / "profiles" / "work"
    assert locate().agent_path("notes/a.md") == "~/.hermes/profiles/work/notes/a.md"
    monkeypatch.setenv("HERMES_HOME", str(home.path))
    assert (locate().home, locate(root).home) == (home.path, root)


def test_a_mistyped_profile_is_not_created(tmp_path):
    with pytest.raises(MemtendError, match="does not exist"):
        locate(tmp_path / "typo")


@pytest.mark.parametrize(
    ("written", "folder"),
    [
        ("made", "made"),
        ("$PLACE/made", "team/made"),
        ("${PLACE}", "team"),
        ("./skills/", None),
        ("''", None),
        ("[made]", None),
    ],
)
def test_the_folder_for_new_skills(home, monkeypatch, written, folder):
    monkeypatch.setenv("PLACE", "team")
    home.put("config.yaml", f"skills:\n  create_dir: {written}")
    assert read_config(home.profile).skills_create_dir() == (folder and home.path / folder)


def test_skills_are_searched_locally_then_where_they_are_made_then_outside(home):
    home.put("config.yaml", "skills: {create_dir: made, external_dirs: [team, made, skills]}")
    for root in ("team", "made", "skills"):
        home.put(f"{root}/in-{root}/SKILL.md", "Do it.")
    library, order = home.profile.library, ["in-skills", "in-made", "in-team"]
    assert [entry.name for entry in read_catalog(home.profile, library)] == order
    assert [skill.name for skill in take_snapshot(home.profile, clock.now()).skills] == order


@pytest.mark.parametrize(
    "text",
    [
        "memory: {write_approval: true}\nmemory: {provider: x}",
        "memory: {write_approval: true}\nx: 1\nx: 2",
        "memory: {write_approval: y}",
        "memory: {write_approval: '${env:GATE}'}",
    ],
)
def test_a_switch_that_the_generations_read_differently_is_on_with_a_warning(
    home, monkeypatch, text
):
    monkeypatch.setenv("GATE", "true")
    home.put("config.yaml", text)
    status = home.run("status").data
    assert status["gate"]["memory"]
    assert any("memory.write_approval" in warning for warning in status["warnings"])


def test_a_repeated_key_is_an_error_where_the_newer_hermes_is_installed(home, monkeypatch):
    monkeypatch.delenv("MEMTEND_HERMES_PYTHON")
    home.put("hermes-agent/hermes_constants.py", "")
    home.put("config.yaml", "x: 1\nx: 2")
    assert read_config(home.profile).get("x") == 2
    home.put("hermes-agent/hermes_yaml.py", "")
    ran = home.run("init")
    assert ran.code == "ERR_CONFIG"
    assert "repeats the key x on line 2" in ran.out


def test_a_letter_is_stored_so_that_every_hermes_reads_it_as_text(home):
    home.run("config", "set", "a.b", "n")
    assert (home.path / "config.yaml").read_text() == 'a:\n  b: "n"\n'
