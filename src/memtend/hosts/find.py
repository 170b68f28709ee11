"""Find the host that `--agent` and `--home` name. A new host is added here."""

from collections.abc import Callable, Mapping
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.hosts import markdown
from memtend.hosts.hermes import host as hermes
from memtend.hosts.host import Host

_FINDERS: Mapping[str, Callable[[Path | None, bool], Host]] = {
    "hermes": hermes.locate,
    "markdown": markdown.locate,
}
AGENTS = tuple(_FINDERS)


def locate(
    home: Path | None = None, agent: str | None = None, *, may_be_empty: bool = False
) -> Host:
    """Find the agent's files. Without an agent, they are a Hermes profile."""
    if (find := _FINDERS.get((agent or "hermes").lower())) is None:
        raise MemtendError(
            "ERR_INVALID_FLAG", f"There is no agent {agent!r}.", f"Choose from: {', '.join(AGENTS)}"
        )
    return find(home, may_be_empty)


def locate_if_any(home: Path | None, agent: str | None = None) -> Host | None:
    """Find the host as `locate` does, for work that can do without one."""
    try:
        return locate(home, agent, may_be_empty=True)
    except (MemtendError, OSError):
        return None
