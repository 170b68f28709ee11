"""Whether the gate is on. In doubt it is."""

from memtend.core.switch import read_switch
from memtend.hosts.hermes.config import TRUE_TO_HERMES, Config, repeat_problem
from memtend.hosts.hermes.generation import GENERATIONS, NEWER, hermes_of
from memtend.hosts.hermes.pending import Subsystem

_MERGE = "Merge the two."
_ON_IN_HERMES = {*TRUE_TO_HERMES, "approve", "enabled"}


def switch_key(subsystem: Subsystem) -> str:
    return f"{subsystem}.write_approval"


def is_on(config: Config, subsystem: Subsystem) -> bool:
    key = switch_key(subsystem)
    is_garbled = config.error or not isinstance(config.get(subsystem), dict | None)
    values = (config.get(key), *config.overridden(key))
    return bool(is_garbled) or not all(map(_is_off, values))


def _is_off(value: object) -> bool:
    return not str(value).strip() or read_switch(value, unset=False) is False


def is_misread(config: Config, subsystem: Subsystem) -> bool:
    """Whether the switch is on to us, but its value is off to a Hermes that may be installed."""
    readings = {g: config.as_read_by(g) for g in GENERATIONS}
    off = {
        generation
        for generation, reading in readings.items()
        if not (reading.error or _is_on_in_hermes(reading.get(switch_key(subsystem))))
    }
    return is_on(config, subsystem) and bool(off) and not off.isdisjoint(config.generations)


def switch_warning(config: Config, subsystem: Subsystem) -> str | None:
    """Where we stage a write that Hermes would let through."""
    key = switch_key(subsystem)
    if config.error:
        return f"{config.error.message} We stage every write, but Hermes applies its own at once."
    if is_misread(config, subsystem):
        return f"memtend reads {key} as on, but Hermes as off. {misreading_fix(config, subsystem)}"
    problem = repeat_problem(config.text)
    if problem and is_on(config, subsystem) and NEWER in config.generations:
        return f"config.yaml {problem}, so {key} may be off to {hermes_of([NEWER])}. {_MERGE}"
    return None


def misreading_fix(config: Config, subsystem: Subsystem) -> str:
    """Setting a value leaves a repeated key in the file, which a newer Hermes refuses."""
    if problem := repeat_problem(config.text):
        return f"config.yaml {problem}. {_MERGE}"
    return f"Run: memtend config set {switch_key(subsystem)} true"


def _is_on_in_hermes(value: object) -> bool:
    return value is True or (isinstance(value, str) and value.strip().lower() in _ON_IN_HERMES)
