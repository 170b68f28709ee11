"""Where a profile is, and where things are inside it."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text

Store = Literal["MEMORY", "USER"]
STORES: tuple[Store, ...] = ("MEMORY", "USER")

_DOCKER_HOME = Path("/opt/data")
_PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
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


@dataclass(frozen=True)
class Profile:
    home: Path

    @property
    def state(self) -> Path:
        """The folder of everything that is ours."""
        return self.home / "memtend"

    @property
    def cache(self) -> Path:
        """What can be deleted at any time, and is then worked out again."""
        return self.state / "cache"

    @cached_property
    def skills(self) -> Path:
        return self.home / "skills"

    @property
    def archive(self) -> Path:
        return self.skills / ".archive"

    def memory_path(self, store: Store) -> Path:
        return self._memory_paths[store]

    @cached_property
    def _memory_paths(self) -> dict[Store, Path]:
        return {store: self.home / "memories" / f"{store}.md" for store in STORES}

    def name_of(self, path: Path) -> str:
        """How we store a path: relative if it is inside, so that the profile can be moved."""
        return path.as_posix().removeprefix(f"{self.home.as_posix()}/")

    def agent_path(self, name: str) -> str:
        """A short spelling of a stored path that the agent can open from any folder."""
        path = self.home / name
        if path.is_relative_to(Path.home()):
            return f"~/{path.relative_to(Path.home()).as_posix()}"
        return name if Path(name).is_absolute() else f"$HERMES_HOME/{name}"


def locate(home: Path | None = None, *, may_be_empty: bool = False) -> Profile:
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
            return Profile(folder)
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
        return Profile(folder)
    usual = _active_profile()
    if usual.is_dir():
        return Profile(usual)
    if (_DOCKER_HOME / "memories").is_dir():
        return Profile(_DOCKER_HOME)
    raise _not_found(f"There is no Hermes profile at {usual}.")


def locate_if_any(home: Path | None) -> Profile | None:
    """The profile that `locate` finds, for work that can do without one."""
    try:
        return locate(home, may_be_empty=True)
    except (MemtendError, OSError):
        return None


def profiles_beside(profile: Profile) -> dict[str, Profile]:
    """The profiles of its Hermes installation, by name. It is always one of them."""
    home = profile.home
    is_named = home.parent.name == "profiles" and _PROFILE_NAME.fullmatch(home.name)
    root = home.parent.parent if is_named and home.name != "default" else home
    named = (path for path in sorted(root.glob("profiles/*/")) if path.name != "default")
    found = {path.name: Profile(path) for path in named if _PROFILE_NAME.fullmatch(path.name)}
    has_default = root == home or any((root / n).exists() for n in ("config.yaml", "memories"))
    return ({"default": Profile(root)} if has_default else {}) | found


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
    is_named = name != "default" and _PROFILE_NAME.fullmatch(name)
    return root / "profiles" / name if is_named else root


def _not_found(message: str) -> MemtendError:
    return MemtendError(
        "ERR_NOT_FOUND",
        message,
        _NAME_IT,
        "To try memtend without a profile, run: memtend demo",
    )
