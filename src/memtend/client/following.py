"""What an agent's plugin tells and asks as the agent follows plain skills."""

from collections.abc import Iterable
from typing import Any

import msgspec

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host
from memtend.skills.incidents import failure_warning
from memtend.skills.library import Library


def note_step(host: Host, name: str, step: dict[str, Any]) -> None:
    """Note how a step of a skill went."""
    from memtend.skills import invoke

    try:
        seen = msgspec.convert(step, invoke.SeenStep)
    except msgspec.ValidationError as error:
        way_out = "To renew the plugin, run: memtend install hermes"
        raise MemtendError("ERR_INVALID_FLAG", f"That is no step: {error}.", way_out) from None
    invoke.note_step(host, name, seen)


def load_warnings(host: Host, names: Iterable[str]) -> list[str]:
    """Give a warning for each of these skills that is failing."""
    library = Library(host)
    entries = filter(None, map(library.lookup, names))
    return [warning for entry in entries if (warning := failure_warning(library, entry))]
