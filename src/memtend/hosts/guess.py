"""Work out whose files are meant when no agent is named and there is no Hermes profile."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.hosts.file_host import folder_of
from memtend.hosts.find import WITH_PROJECTS, locate
from memtend.hosts.host import Host

_UNREADABLE = (True, False, True)
"""The fit of an agent whose config is broken. It beats one that is not even on this machine."""


def guess_agent(project: Path | None, *, may_choose: bool) -> str | None:
    """Name the one agent that fits. If several do, or we may not choose, raise and name them."""
    here = folder_of(project, "project", "--project")
    hosts, fits = [], {}
    for agent in WITH_PROJECTS:
        try:
            hosts.append(locate(None, agent, may_be_empty=True, project=project))
            fits[agent] = _fit(hosts[-1], here)
        except (MemtendError, OSError):
            fits[agent] = _UNREADABLE
    best = [host.agent for host in hosts if _is_at_home(host, here, hosts)] or [
        agent for agent, fit in fits.items() if fit == max(fits.values()) and any(fit[:2])
    ]
    if len(best) == 1 and may_choose:
        return best[0]
    if not best:
        return None
    raise MemtendError(
        "ERR_NOT_FOUND",
        f"There is no Hermes profile, but there are files for {' and '.join(best)}.",
        *(f"Pass: --agent {agent}" for agent in best),
    )


def _is_at_home(host: Host, here: Path, hosts: Iterable[Host]) -> bool:
    """Tell whether we are in the agent's own folder, and in no project that is kept inside it.

    The other agents would load its AGENTS.md too, but it was not written for them.
    """
    with suppress(MemtendError, OSError):
        if host.project and host.owns_project and here.is_relative_to(host.project):
            folders = {d.reach.folder for other in hosts for d in other.documents.values()}
            return not any(
                f in folders and host.project in f.parents for f in (here, *here.parents)
            )
    return False


def _fit(host: Host, here: Path) -> tuple[bool, bool, bool]:
    """Rank a host: it has files for this project, it has any, and its agent is on this machine."""
    is_installed = host.location.is_dir()
    try:
        folders = [document.reach.folder for document in host.documents.values()]
    except (MemtendError, OSError):  # the command will say what is wrong
        return is_installed, is_installed, is_installed
    is_here = host.project is not None and here.is_relative_to(host.project)
    return is_here and any(folders), is_installed and bool(folders), is_installed
