import pytest

from memtend.core.errors import MemtendError
from memtend.profile.config import read_config
from memtend.profile.home import locate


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
