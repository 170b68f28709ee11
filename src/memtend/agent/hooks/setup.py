"""Describe how the gate is put into one agent, and write the command that its hook runs."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from memtend.agent.hooks.answer import BEFORE_A_TOOL, FAILED, WITH_A_PROMPT, hook_of, refusal
from memtend.client.setup import Finding, Host, Installed, state_root

__all__ = ["Installed", "Setup", "command_for", "hooks_for", "setup_of"]

_SECONDS = {BEFORE_A_TOOL: 90, WITH_A_PROMPT: 10}
"""The first is longer than memtend waits for its lock."""
_QUICK_START = ("-c", "import memtend.__main__")
"""It does what `-m memtend` does, and spares each edit the import of `runpy`."""


class Setup(NamedTuple):
    agent: str
    title: str
    file: str
    """The file of hooks, in the agent's folder."""
    matcher: str
    last_resort: str
    """A pattern for `grep -E` that finds a write to memory in a raw call, without memtend.

    `{places}` in it stands for the guarded places that have a whole path.
    """
    closing: str
    fields: Mapping[str, object] = {}
    """What else the gate's hook is given."""
    warnings: tuple[str, ...] = ()
    checks: Callable[[Host, Installed], Iterable[Finding]] = lambda host, hook: ()
    if_hooks_move: str | None = None
    """A warning for an uninstall that changes the position of the user's own hooks."""
    brings_notes: bool = False
    skill: Path | None = None
    """The SKILL.md that is offered to the agent. `{memtend}` in it stands for our command."""


def setup_of(agent: str) -> Setup:
    setup: Setup = import_module(f"memtend.agent.{agent}.setup").SETUP
    return setup


def command_for(host: Host, *words: str, start: Sequence[str] = ("-m", "memtend")) -> str:
    """Give a line that runs this memtend on this state, whatever the agent's environment holds."""
    # -EP: no module in the project or on its PYTHONPATH may pass for one of ours.
    program = shlex.join([sys.executable, "-EP", *start, *words, "--home", str(host.home)])
    return f"MEMTEND_STATE={shlex.quote(str(state_root()))} {program}"


def hooks_for(host: Host, setup: Setup) -> dict[str, dict[str, object]]:
    """Give our hook for each event. Each ends in success, even if memtend has been deleted."""
    ours = command_for(host, "hook", setup.agent, start=_QUICK_START)
    pattern = shlex.quote(setup.last_resort.replace("{places}", _fixed_places(host)))
    reply = shlex.quote(refusal(f"{FAILED} --agent {setup.agent}"))
    lines = {
        BEFORE_A_TOOL: f'call=$(cat); printf %s "$call" | {ours} || '
        f'if printf %s "$call" | grep -Eq {pattern}; then echo {reply}; fi'
    }
    if setup.brings_notes:
        lines[WITH_A_PROMPT] = f"{ours} || true"
    return {
        event: {"type": "command", "command": line, "timeout": _SECONDS[event]}
        | (dict(setup.fields) if event == BEFORE_A_TOOL else {})
        for event, line in lines.items()
    }


def _fixed_places(host: Host) -> str:
    home = str(host.home)
    places = hook_of(host.agent).places(home, home)
    fixed = (place for place in (*places.memory, *places.skills) if Path(place).is_absolute())
    return f"({'|'.join(dict.fromkeys(map(_as_pattern, fixed)))})"


def _as_pattern(place: str) -> str:
    """Match a path in JSON, which may spell any but the plainest characters in several ways."""
    pattern = re.sub(r"[^A-Za-z0-9/_ .*-]+", '[^/"]+', place)
    return pattern.replace(".", "[.]").replace("*", '[^/"]+')
