"""Find the host that `--agent` and `--home` name. A new host is added here."""

from importlib import import_module
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host

_MODULES = {"hermes": "memtend.hosts.hermes.host", "markdown": "memtend.hosts.markdown"}
"""Each has a `locate(home, may_be_empty)`. Only the one that is asked for is imported."""
AGENTS = tuple(_MODULES)


def locate(
    home: Path | None = None, agent: str | None = None, *, may_be_empty: bool = False
) -> Host:
    """Find the agent's files. Without an agent, they are a Hermes profile."""
    if (module := _MODULES.get((agent or "hermes").lower())) is None:
        raise MemtendError(
            "ERR_INVALID_FLAG", f"There is no agent {agent!r}.", f"Choose from: {', '.join(AGENTS)}"
        )
    host: Host = import_module(module).locate(home, may_be_empty)
    return host


def locate_if_any(home: Path | None, agent: str | None = None) -> Host | None:
    """Find the host as `locate` does, for work that can do without one."""
    try:
        return locate(home, agent, may_be_empty=True)
    except (MemtendError, OSError):
        return None
