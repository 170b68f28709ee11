"""The owner's four controls over a profile."""

from typing import Literal

from memtend.core.records import Record
from memtend.gate.settings import set_setting
from memtend.gate.switches import is_on, switch_key, switch_warning
from memtend.hosts.hermes.config import read_config_or_defaults
from memtend.hosts.hermes.pending import AGENT, SUBSYSTEMS
from memtend.hosts.host import Host
from memtend.skills import kill_switch
from memtend.trim.choices import read_choices, set_hold

Control = Literal["memoryGate", "skillsGate", "killSwitch", "hold"]


class Controls(Record, frozen=True):
    memory_gate: bool
    skills_gate: bool
    kill_switch: bool
    """True if it is thrown, so that the agent is shut out of the library."""
    hold: str | None
    warnings: tuple[str, ...]


def read_controls(host: Host) -> Controls:
    config = read_config_or_defaults(host)
    warnings = filter(None, (switch_warning(config, subsystem) for subsystem in SUBSYSTEMS))
    return Controls(
        memory_gate=is_on(config, "memory"),
        skills_gate=is_on(config, "skills"),
        kill_switch=not kill_switch.is_admitted(config, AGENT),
        hold=read_choices(host).hold,
        warnings=tuple(dict.fromkeys(warnings)),
    )


def set_control(host: Host, control: Control, *, on: bool, reason: str = "") -> Controls:
    if control == "hold":
        set_hold(host, (reason.strip() or "no reason given") if on else None)
    elif control == "killSwitch":
        set_setting(host, kill_switch.KEY, str(not on))
    else:
        set_setting(host, switch_key("memory" if control == "memoryGate" else "skills"), str(on))
    return read_controls(host)
