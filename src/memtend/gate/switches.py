"""Whether the gate is on. In doubt it is."""

from memtend.profile.config import Config
from memtend.profile.pending import Subsystem

_OFF = {"none", "false", "off", "no", "n", "0", "", "disabled", "disable"}
_ON_IN_HERMES = {"on", "true", "yes", "1", "approve", "enabled"}


def switch_key(subsystem: Subsystem) -> str:
    return f"{subsystem}.write_approval"


def is_on(config: Config, subsystem: Subsystem) -> bool:
    is_garbled = config.error or not isinstance(config.get(subsystem), dict | None)
    return bool(is_garbled) or str(config.get(switch_key(subsystem))).strip().lower() not in _OFF


def switch_warning(config: Config, subsystem: Subsystem) -> str | None:
    """Where we stage a write that Hermes would let through."""
    value = config.get(switch_key(subsystem))
    if config.error:
        return f"{config.error.message} We stage every write, but Hermes applies its own at once."
    if is_on(config, subsystem) and not (
        value is True or (isinstance(value, str) and value.strip().lower() in _ON_IN_HERMES)
    ):
        key = switch_key(subsystem)
        return f"memtend reads {key} as on, but Hermes as off. Run: memtend config set {key} true"
    return None
