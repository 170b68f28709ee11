"""Name the folders in which Claude Code keeps its files. Standard library only."""

import os
import re
import string
import struct
import sys
from pathlib import Path

from memtend.hosts.checkout import git_root, shared_git_folder

INDEX = "MEMORY.md"
_SLUG_CHARS = 200
_DIGITS = string.digits + string.ascii_lowercase
_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


def usual_home() -> Path:
    named = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    return Path(os.path.realpath(os.path.expanduser(named)))


def managed_folder() -> Path:
    """Give the folder of an organisation's settings and instructions."""
    usual = _MANAGED.get(sys.platform, "/etc/claude-code")
    return Path(os.path.abspath(os.environ.get("MEMTEND_CLAUDE_MANAGED") or usual))


def record_file(home: Path) -> Path:
    """Give the .claude.json in which Claude Code records its projects and the use of skills."""
    inside = home / ".claude.json"
    if home == usual_home():
        return inside if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home() / inside.name
    return inside if inside.exists() or home.name != ".claude" else home.parent / inside.name


def repository_of(folder: Path) -> Path:
    """Give the folder that a project's memory is named after. Its worktrees all share it."""
    top = git_root(folder)
    shared = top and shared_git_folder(top)
    if shared:
        return shared.parent if shared.name == ".git" else shared
    return top or folder


def slug(folder: Path) -> str:
    """Name a project's folder under `projects`, counting in UTF-16 units as JavaScript does."""
    data = str(folder).encode("utf-16-le", "surrogatepass")
    units = [unit for (unit,) in struct.iter_unpack("<H", data)]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _SLUG_CHARS:
        return name
    return f"{name[:_SLUG_CHARS]}-{_base_36(abs(_java_hash(units)))}"


def _java_hash(units: list[int]) -> int:
    value = 0
    for unit in units:
        value = (value * 31 + unit) % 2**32
    return value - 2**32 if value >= 2**31 else value


def _base_36(number: int) -> str:
    rest, digit = divmod(number, 36)
    return (_base_36(rest) if rest else "") + _DIGITS[digit]
