"""Help, completion and the Python API."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memtend.api import Memtend, MemtendError
from memtend.cli.catalogue import COMMANDS, INTERNAL
from memtend.cli.parser import command_parser
from tests.curate.garden import FILES, THIN
from tests.harness import HISTORY, RULE, memtend


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(name):
    lines = memtend(*name.split(), "--help").out.partition("examples:\n")[2].splitlines()
    assert lines
    for line in lines:
        command_parser(name).parse_intermixed_args(shlex.split(line)[1 + len(name.split()) :])


def test_help_is_short_and_leads_to_every_command():
    top = memtend("--help").out.partition("\noptions:")[0]
    assert len(top.splitlines()) <= 32
    for name in COMMANDS.keys() - set(INTERNAL):
        first = name.split()[0]
        assert re.search(rf"^  {first}  |^  {name}  |[ ,] ?{first}(,|$)", top, re.MULTILINE), name
        assert COMMANDS[name][1] in " ".join(memtend(first, "--help").out.split())


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cur", "curate"),
        ("--home x curate ''", "collapse discard merge run show"),
        ("curate merge --s", "--skip-gate --strict"),
        ("memory add --target ''", "memory user"),
        ("demo h", "heal"),
        ("audit --home ''", ""),
    ],
)
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_completion_in_bash(typed, offered):
    script = f"""
        eval "$(memtend completion bash)"
        COMP_WORDS=(memtend {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _memtend; echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    out = subprocess.check_output(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, text=True
    )
    assert out.split() == offered.split()


def test_the_api_trims_gates_curates_and_undoes(home, repo):
    tend = Memtend(home.write(RULE, HISTORY).gate().path, repo.commit(FILES).path)
    assert [flag["index"] for flag in tend.audit()["flags"]] == [2]
    tend.trim_apply("MEMORY 2", proposal=tend.trim(force=True)["id"])
    wanted, unwanted = (tend.memory_add(text)["id"] for text in ("--json is a flag.", "No."))
    with pytest.raises(MemtendError) as refusal:
        tend.approve("memory", wanted, expect="0" * 64)
    assert refusal.value.code == "ERR_STALE"
    tend.approve("memory", wanted, expect=tend.diff("memory", wanted)["digest"])
    tend.reject("memory", unwanted, reason="-1")
    assert (home.entries(), tend.review()["items"]) == ([RULE, "--json is a flag."], [])
    assert tend.curate_merge(tend.curate_run(model="fake")["ref"])["gate"]["passed"]
    tend.undo()
    assert THIN in repo.files()
