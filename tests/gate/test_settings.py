import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.hosts.hermes.config import read_config
from tests.harness import TOKEN, memtend


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "memory:\n  write_approval: true\n"),
        ("# only a comment", "# only a comment\nmemory:\n  write_approval: true\n"),
        (
            "memory:\n    write_approval: no   # why\nz: 'a'\n",
            "memory:\n    write_approval: true   # why\nz: 'a'\n",
        ),
        (
            "memory:\n    a: 1  # one\n\n# next\nz: 2\n",
            "memory:\n    a: 1  # one\n    write_approval: true\n\n# next\nz: 2\n",
        ),
        ("memory:  # none yet\nz: 2", "memory:  # none yet\n  write_approval: true\nz: 2"),
        ("memory: {}\n", "memory:\n  write_approval: true\n"),
        ("memory: {a: 1}\n", "memory: {write_approval: true, a: 1}\n"),
        ("memory:\n  write_approval:\n  a: 1\n", "memory:\n  write_approval: true\n  a: 1\n"),
        ("z:\n- a\n- b", "z:\n- a\n- b\nmemory:\n  write_approval: true\n"),
        (
            "memory:\n  p: |\n    text\nz: é\n",
            "memory:\n  p: |\n    text\n  write_approval: true\nz: é\n",
        ),
        ("\ufeffz: 1\r\n", "\ufeffz: 1\r\nmemory:\r\n  write_approval: true\r\n"),
    ],
)
def test_set_changes_no_other_byte(home, before, after):
    path = home.path / "config.yaml"
    path.write_bytes(before.encode())
    assert home.run("config", "set", "memory.write_approval", "on").data["value"] is True
    assert path.read_bytes().decode() == after


def test_a_list_takes_one_value_or_several(home):
    home.put("config.yaml", "skills:\n  disabled:\n    - old\n  # kept\n  z: 1\n")
    assert home.run("config", "set", "skills.disabled", "a, no").data["value"] == ["a", "no"]
    assert home.run("config", "set", "skills.disabled", "b").data["value"] == ["b"]
    assert (home.path / "config.yaml").read_text() == "skills:\n  disabled: [b]\n  # kept\n  z: 1\n"


@pytest.mark.parametrize(
    ("config", "key", "value"),
    [
        ("a: 1", "memory.write_approval", "maybe"),
        ("a: 1", "memory.memory_char_limit", "lots"),
        ("a: 1", "memory.write_aproval", "true"),
        ("a: 1", "curator.interval_hours", "abc"),
        ("a: 1", "a.b", "x"),
        ("a: {b: 1}", "a", "x"),
        ("a: [oops", "b", "x"),
        ("a: &x {k: 1}\nb: *x", "b.k", "2"),
        ("a: 1", "a: b", "x"),
    ],
)
def test_what_cannot_be_set_safely_is_refused(home, config, key, value):
    path = home.put("config.yaml", config)
    assert home.run("config", "set", key, value).status in (1, 2)
    assert path.read_text() == config


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b.c", "b.d.e", "f.g"]), st.text("aé :#'\"-\n[on", min_size=1)
        ),
        max_size=4,
    )
)
def test_any_values_read_back_and_the_comments_stay(home, settings):
    path = home.put("config.yaml", "# top\nb:\n  c: x  # beside\n# end\n")
    for key, value in settings:
        assert home.run("config", "set", key, " " + value).status == 0
    for key, value in dict(settings).items():
        assert read_config(home.profile).get(key) == value.strip()
    assert all(comment in path.read_text() for comment in ("# top", "# beside", "# end"))


def test_get_gives_defaults_and_no_keys(home):
    home.put("config.yaml", f"model: {{api_key: plain, note: 'use {TOKEN}', max_tokens: 5}}")
    assert home.run("config", "get", "skills.write_approval").data["value"] is False
    assert home.run("config", "get", "model").data["value"] == {
        "api_key": "[REDACTED SECRET]",
        "note": "use [REDACTED SECRET]",
        "max_tokens": 5,
    }
    home.put("config.yaml", "s: {env: {A: b}, args: [--token, t, x], db_password: 1234}")
    hidden = "[REDACTED SECRET]"
    assert home.run("config", "get", "s").data["value"] == {
        "env": {"A": hidden},
        "args": ["--token", hidden, "x"],
        "db_password": hidden,
    }


def test_init_makes_the_profile_that_hermes_home_names_and_is_safe_to_repeat(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "new"))
    assert [memtend("init").status for _ in range(2)] == [0, 0]
    assert memtend("status", "--json").data["gate"] == {"memory": True, "skills": True}
