"""Find a Hermes profile as the `hermes` command does."""

import os
import re
import sys
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.hermes.host import PROFILE_NAME, Hermes
from memtend.hosts.host import Host

_DOCKER_HOME = Path("/opt/data")
_SIGNS = (
    "memories",
    "pending/memory",
    "pending/skills",
    "skills/.usage.json",
    "memtend/ledger.jsonl",
)
# Not `model`, nor `memory: 4g`: many a project's config.yaml has those.
_HERMES_SECTION = re.compile(
    r"""^[{"']*(?:_config_version|toolsets|mcp_servers|memtend"""
    r"""|(?:memory|skills|curator)(?=["']?:\s*(?:$|[#{])))["']?:""",
    re.MULTILINE,
)
_HERMES_FILES = {"config.yaml", "SOUL.md", "state.db", "skills"}
_KEPT_BESIDE = re.compile(
    r"\..*|(?:README|LICENSE|state\.db|config\.yaml).*|auth\.json|cron|logs|plugins|sessions"
)
_STRAYS = {"memtend", ".env", ".DS_Store", "lost+found"}
_NAME_IT = "Name the folder that holds memories/ with --home DIR or HERMES_HOME."


def locate(home: Path | None = None, may_be_empty: bool = False) -> Host:
    """The profile that was asked for, else the one that the `hermes` command would use.

    Only a command that is told to write something takes an empty folder for one.
    """
    if named := home or os.environ.get("HERMES_HOME", "").strip():
        folder = Path(os.path.abspath(os.path.expanduser(named)))
        if not folder.is_dir():
            raise _not_found(f"The profile folder {folder} does not exist or is not a folder.")
        if (folder / "MEMORY.md").is_file() and folder.name == "memories":
            raise _not_found(f"{folder} is the memories folder; the profile is {folder.parent}.")
        if _is_profile(folder):
            return Hermes(folder)
        if _contents(folder):
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"{folder} is not a Hermes profile: it has no memories/ and no config of Hermes's.",
                _NAME_IT,
                "To start a profile there, create memories/ in it, then run: memtend init",
            )
        if not may_be_empty:
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"{folder} is not a Hermes profile yet: it is empty.",
                _NAME_IT,
                "To start a profile there, run: memtend init",
            )
        return Hermes(folder)
    usual = _active_profile()
    if usual.is_dir():
        return Hermes(usual)
    if (_DOCKER_HOME / "memories").is_dir():
        return Hermes(_DOCKER_HOME)
    raise _not_found(f"There is no Hermes profile at {usual}.")


def profiles_beside(host: Host) -> dict[str, Host]:  # MOVED
    return dict(host.siblings())


def _is_profile(folder: Path) -> bool:
    """Hermes makes memories/ when it first runs. The other signs are for one made by hand."""
    if any(os.path.lexists(folder / sign) for sign in _SIGNS) or folder.name == ".hermes":
        return True
    if folder.parent.name == "profiles" and _is_profile(folder.parent.parent):
        return True
    try:
        config = read_text(folder / "config.yaml", limits.CONFIG_BYTES) or ""
    except MemtendError:
        return True  # the command says what is wrong with the file
    names = _contents(folder)
    if _HERMES_SECTION.search(config) or len(names & _HERMES_FILES) > 2:
        return True
    # Other agents and many projects have skills/ or config.yaml too, but among other things.
    others = names - _HERMES_FILES
    return others != names and all(map(_KEPT_BESIDE.fullmatch, others))


def _contents(folder: Path) -> set[str]:
    return set(os.listdir(folder)) - _STRAYS


def _active_profile() -> Path:
    root = Path.home() / ".hermes"
    if sys.platform == "win32":
        root = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local") / "hermes"
    name = (read_text(root / "active_profile", limits.CONFIG_BYTES) or "").strip().lower()
    is_named = name != "default" and PROFILE_NAME.fullmatch(name)
    return root / "profiles" / name if is_named else root


def _not_found(message: str) -> MemtendError:
    return MemtendError(
        "ERR_NOT_FOUND",
        message,
        _NAME_IT,
        "To try memtend without a profile, run: memtend demo",
    )
