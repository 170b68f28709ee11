"""Find the workspace that `--home`, `--project` and the working directory name."""

import os
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.wording import listed
from memtend.hosts.file_host import folder_of
from memtend.hosts.openclaw.config import CONFIG_NAMES, Config, read_config, usual_folder
from memtend.hosts.openclaw.loading import LOAD_ORDER
from memtend.hosts.openclaw.retired import RETIRED
from memtend.hosts.state import state_outside


def find_workspace(
    home: Path | None, project: Path | None, may_be_empty: bool
) -> tuple[Path, Config]:
    """Give a workspace and the config that holds for it.

    It is the one that is named, else the one that we are in, else the default agent's.
    """
    folder = folder_of(home, "folder", "--home") if home else usual_folder()
    here = folder_of(project, "workspace", "--project")
    if home and _is_workspace(folder):
        return _with_config(here if project and _is_workspace(here) else folder)
    config = read_config(folder)
    known = config.workspaces()
    if here in known:
        return here, config
    # Any project may have an AGENTS.md, so the working directory needs more than that.
    if _is_workspace(here) and (project or (not home and _has_any(here, "SOUL.md", "MEMORY.md"))):
        return (here, config) if home else _with_config(here)
    if around := next((path for path in here.parents if path in known), None):
        return around, config
    if known and not project:
        return known[0], config
    if may_be_empty:
        return here if project else config.shared_workspace, config
    ways = [f"Its workspaces: {listed(list(map(str, known)), 5)}"] if known else []
    raise MemtendError(
        "ERR_NOT_FOUND",
        f"{here} is no OpenClaw workspace."
        if project
        else f"OpenClaw has no workspace in {folder}.",
        *ways,
        "Name OpenClaw's state folder with --home, or a workspace with --project.",
    )


def _is_workspace(folder: Path) -> bool:
    """Whether it holds a workspace's files, or did when we began a history of it."""
    if _has_any(folder, *CONFIG_NAMES) and _has_any(folder, "workspace", "agents", "state"):
        return False
    return _has_any(folder, *LOAD_ORDER, *RETIRED) or state_outside("openclaw", folder).is_dir()


def _with_config(workspace: Path) -> tuple[Path, Config]:
    """Find the state folder of a workspace. If it has none, the workspace stands in for one."""
    if _has_any(workspace.parent, *CONFIG_NAMES):
        return workspace, read_config(workspace.parent)
    return workspace, read_config(usual_folder() if usual_folder().is_dir() else workspace)


def _has_any(folder: Path, *names: str) -> bool:
    return any(os.path.lexists(folder / name) for name in names)
