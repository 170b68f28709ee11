"""Find the host that `--agent`, `--home` and `--project` name. A new host is added here."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.host import Host

_MODULES = {
    "hermes": "memtend.hosts.hermes.host",
    "claude": "memtend.hosts.claude.host",
    "openclaw": "memtend.hosts.openclaw.host",
    "codex": "memtend.hosts.codex.host",
    "markdown": "memtend.hosts.markdown",
}
"""Each has a `locate(home, may_be_empty, project)`. Only the one that is asked for is imported."""
AGENTS = tuple(_MODULES)
WITH_PROJECTS = ("claude", "openclaw", "codex")
"""Their modules also have `usual_home()` and `known_projects(home)`."""


class Installed(Record, frozen=True):
    agent: str
    home: str
    projects: tuple[str, ...] = ()


def locate(
    home: Path | None = None,
    agent: str | None = None,
    *,
    may_be_empty: bool = False,
    project: Path | None = None,
) -> Host:
    """Find the agent's files. Without an agent, they are a Hermes profile."""
    if (module := _MODULES.get((agent or "hermes").lower())) is None:
        raise MemtendError(
            "ERR_INVALID_FLAG", f"There is no agent {agent!r}.", f"Choose from: {', '.join(AGENTS)}"
        )
    host: Host = import_module(module).locate(home, may_be_empty, project)
    return host


def locate_if_any(
    home: Path | None, agent: str | None = None, project: Path | None = None
) -> Host | None:
    """Find the host as `locate` does, for work that can do without one."""
    try:
        return locate(home, agent, may_be_empty=True, project=project)
    except (MemtendError, OSError):
        return None


def installed() -> Iterator[Installed]:
    """List each agent that has a folder in its usual place, with the projects that it knows."""
    with suppress(MemtendError, OSError):
        profiles = locate().siblings().values()
        yield from (Installed(host.agent, str(host.location)) for host in profiles)
    for agent in WITH_PROJECTS:
        module, projects = import_module(_MODULES[agent]), []
        if (home := module.usual_home()).is_dir():
            with suppress(MemtendError, OSError):  # its own commands say what is wrong with it
                projects = module.known_projects(home)
            yield Installed(agent, str(home), tuple(map(str, projects)))
