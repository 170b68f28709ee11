"""Each Hermes here is a bare venv with empty modules, and nothing else can be found."""

import sys
import venv
from pathlib import Path

import pytest

from memtend.hosts.hermes import hermes_python
from memtend.hosts.hermes.hermes_python import HermesPython, find_hermes, remember_hermes


@pytest.fixture(autouse=True)
def launcher(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMTEND_HERMES_PYTHON")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(hermes_python, "SYSTEM_CHECKOUTS", ())
    return tmp_path / "bin/hermes"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def hermes_at(root, is_checkout=False):
    venv.create(root / "venv", symlinks=True)
    source = root if is_checkout else next(root.glob("venv/lib/*/site-packages"))
    for name in ("hermes_constants.py", "agent/plugin_llm.py"):
        script(source / name, "")
    python = root / "venv/bin/python"
    script(python.with_name("hermes"), f"#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''\n")
    return HermesPython(str(python), str(source))


@pytest.mark.parametrize(
    "text",
    [
        "#!{user}/h/venv/bin/python\nprint('it is Python, not shell')",
        '#!/usr/bin/env bash\n# it\'s short\nexec "$HOME/h/venv/bin/hermes" "$@"',
        "#!/bin/sh\nexec ~/h/venv/bin/python -m hermes_cli.main",
        None,
    ],
)
def test_a_launcher_on_the_path_leads_to_it(home, launcher, text):
    hermes = hermes_at(Path.home() / "h")
    assert find_hermes(home.profile) is None
    if text:
        script(launcher, text.format(user=Path.home()))
    else:
        launcher.parent.mkdir()
        launcher.symlink_to(Path(hermes.python).with_name("hermes"))
    assert find_hermes(home.profile) == hermes


def test_a_launcher_may_add_the_source_itself(home, launcher, tmp_path):
    hermes = hermes_at(tmp_path / "my checkout", is_checkout=True)
    code = f"import sys\nsys.path.insert(0, '{hermes.source}')"
    script(launcher, f'#!/bin/sh\nexec "{hermes.python}" -I -c "{code}" "$@"')
    assert find_hermes(home.profile) == hermes


def test_the_order_and_what_is_passed_over(home, launcher, tmp_path, monkeypatch):
    script(launcher, f"#!/bin/sh\nexec {launcher} {sys.executable}")
    usual = hermes_at(home.path / "hermes-agent", is_checkout=True)
    home.put("memtend/cache/hermes.json", "{")
    assert find_hermes(home.profile) == usual

    named = hermes_at(tmp_path / "named")
    monkeypatch.setenv("MEMTEND_HERMES_PYTHON", named.python)
    remember_hermes(home.profile)
    monkeypatch.setenv("MEMTEND_HERMES_PYTHON", "none")
    assert find_hermes(home.profile) is None
    monkeypatch.delenv("MEMTEND_HERMES_PYTHON")
    assert find_hermes(home.profile) == named

    Path(named.source, "agent/plugin_llm.py").unlink()
    assert find_hermes(home.profile) == usual
