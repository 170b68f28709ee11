"""The owner's four controls over a profile."""

from typing import Literal

from memtend.core.records import Record
from memtend.gate.settings import set_setting
from memtend.hosts.host import Host
from memtend.hosts.staged import AGENT, SUBSYSTEMS
from memtend.skills import settings as skill_settings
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
    config = host.settings()
    warnings = filter(None, (config.gate_warning(subsystem) for subsystem in SUBSYSTEMS))
    return Controls(
        memory_gate=config.is_gated("memory"),
        skills_gate=config.is_gated("skills"),
        kill_switch=not skill_settings.is_admitted(config, AGENT),
        hold=read_choices(host).hold,
        warnings=tuple(dict.fromkeys(warnings)),
    )


def set_control(host: Host, control: Control, *, on: bool, reason: str = "") -> Controls:
    if control == "hold":
        set_hold(host, (reason.strip() or "no reason given") if on else None)
    elif control == "killSwitch":
        set_setting(host, skill_settings.KEY, str(not on))
    else:
        set_setting(
            host,
            host.settings().gate_key("memory" if control == "memoryGate" else "skills"),
            str(on),
        )
    return read_controls(host)
