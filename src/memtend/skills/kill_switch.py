"""`skills.skill_creation_enabled: false` shuts the agent out of the library."""

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.switch import read_switch
from memtend.hosts.hermes.config import Config, config_path
from memtend.hosts.hermes.pending import FOREGROUND

KEY = "skills.skill_creation_enabled"


def is_admitted(config: Config, origin: str) -> bool:
    """Tell whether this origin may use the library. A switch whose value is in doubt is off."""
    if origin == FOREGROUND:
        return True
    if config.error or not isinstance(config.get("skills"), dict | None):
        return not _may_be_set(config)
    return read_switch(config.get(KEY), unset=True) is True


def admit(config: Config, origin: str) -> None:
    if not is_admitted(config, origin):
        raise MemtendError(
            "ERR_DISABLED",
            f"{config.error.message} So {KEY} may be off."
            if config.error
            else f"The owner has closed the skill library to the agent ({KEY} is off).",
            "Skills can still be run. Only the owner can turn the rest back on.",
        )


def _may_be_set(config: Config) -> bool:
    try:
        data = read_bytes(config_path(config.host), limits.CONFIG_BYTES) or b""
    except MemtendError:
        return True
    return b"skill_creation_enabled" in data.replace(b"\0", b"")
