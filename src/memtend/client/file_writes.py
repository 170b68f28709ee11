"""Stage the writes of an agent that edits its memory and skills as plain files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memtend.client import Client
from memtend.gate.file_staging import Wanted, stage_wanted
from memtend.hosts.checkout import git_root, main_checkout

__all__ = ["Waits", "Wanted", "stage_files"]


class Waits(NamedTuple):
    ids: list[str]
    """Empty if the files are as wanted already."""
    files: list[str]
    command: str
    """The command line that lists them, from any folder."""


def stage_files(client: Client, wanted: Sequence[Wanted], session: str) -> Waits:
    """Stage the changes of one tool call, which was made in the client's project."""
    client = replace(client, project=_project_for(client, wanted[0].path))
    host = client.open(may_be_empty=True)
    ids = stage_wanted(host, wanted, session)
    root = host.project
    # A linked worktree shares the main checkout's queue, and may be gone before anyone looks.
    if root and not any(one.path.is_relative_to(root) for one in wanted):
        root = main_checkout(root) or root
    command = replace(client, project=root).pasteable("memtend review")
    return Waits(ids, [str(one.path) for one in wanted], command)


def _project_for(client: Client, path: Path) -> Path:
    """Find the project that a file is for. The agent may have gone down into another folder."""
    start = (client.project or Path()).resolve()
    if (root := git_root(start)) and path.is_relative_to(root):
        return start
    for folder in (root or start, *(root or start).parents):
        host = replace(client, project=folder).locate(may_be_empty=True)
        if any(path.is_relative_to(host.home / notes) for notes in host.note_folders):
            return folder
        if not root and path.is_relative_to(folder) and not path.is_relative_to(host.home):
            first, *rest = path.relative_to(folder).parts
            is_its_own = (first.startswith(".") or not rest) and folder != Path.home()
            return folder if is_its_own else start
    return start
