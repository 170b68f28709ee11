import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.core import settings
from memtend.core.settings import read_switch, split_command
from memtend.hosts.hermes.config import read_config

WITH_A_DRIVE = {
    r"C:\tools\hook.exe --log=D:\new\a.txt": [r"C:\tools\hook.exe", r"--log=D:\new\a.txt"],
    r'"C:\Program Files\py.exe" C:\O' + "'Neil\\ ''": [
        r"C:\Program Files\py.exe",
        "C:\\O'Neil\\",
        "",
    ],
    r"'C:\Program Files\py.exe' --to=" + r'"C:\a b"': [r"C:\Program Files\py.exe", r"--to=C:\a b"],
}
ON_WINDOWS = {r'.\hook.exe "\\host\a b\"': [r".\hook.exe", "\\\\host\\a b\\"]}


@pytest.mark.parametrize(("line", "words"), (WITH_A_DRIVE | ON_WINDOWS).items())
def test_a_windows_path_keeps_its_backslashes(monkeypatch, line, words):
    if line in WITH_A_DRIVE:
        assert split_command(line) == words
    monkeypatch.setattr(settings, "_IS_WINDOWS", True)
    assert split_command(line) == words


@pytest.mark.parametrize("line", ['a "b', r'C:\a "b'])
def test_an_open_quote_is_refused(line):
    with pytest.raises(ValueError, match="quotation"):
        split_command(line)


@given(st.lists(st.lists(st.sampled_from(["C:\\", "\\", " ", "'", '"', "a", "="])).map("".join)))
def test_a_line_quoted_for_a_posix_shell_reads_as_there(words):
    assert split_command(shlex.join(words)) == words


def test_so_do_its_escapes():
    assert split_command(r"my\ hook C:\\a") == ["my hook", r"C:\a"]


def test_a_configured_command_is_split_this_way(home):
    home.put("config.yaml", r"memtend: {governor_hook: 'C:\new\hook.exe -q'}")
    assert read_config(home.profile).command("memtend.governor_hook") == [r"C:\new\hook.exe", "-q"]


@pytest.mark.parametrize(
    ("values", "meaning"),
    [
        ([True, 1, "ON", " yes ", "Y", "enabled"], True),
        ([False, 0, "Off", "no\n", "n", "disabled"], False),
        (["maybe", "", 2, [], {"on": True}], None),
    ],
)
def test_a_switch_is_on_off_or_neither_whatever_its_default(values, meaning):
    assert {read_switch(v, unset=unset) for v in values for unset in (True, False)} == {meaning}


def test_a_switch_that_is_not_set_has_its_default():
    assert [read_switch(None, unset=unset) for unset in (True, False, None)] == [True, False, None]
