"""Read openclaw.json: the agents, their workspaces and their caps."""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.patterns import lazy_pattern
from memtend.hosts.settings import strings

CONFIG_NAMES = ("openclaw.json", "clawdbot.json")
_FILE_CAP = 20_000
_TOTAL_CAP = 60_000
_MOST_INCLUDES = 100
_VARIABLE = lazy_pattern(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_PROFILE = lazy_pattern(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_MEND = "Correct it. To see more, run: openclaw config validate"


class Agent(NamedTuple):
    id: str | None
    """None for a workspace that the config does not name."""
    workspace: Path
    file_cap: int
    total_cap: int
    loads_files: bool


@dataclass(frozen=True, eq=False)
class Config:
    folder: Path
    """OpenClaw's state folder."""
    values: Mapping[str, Any]

    def agents(self) -> list[Agent]:
        """List the agents, the default one first."""
        section = table(self.values.get("agents"))
        roster = _roster(section) or {"main": {}}
        marked = [name for name, own in roster.items() if own.get("default") is True]
        heir = None
        if len(marked) == 1 and section.get("ownership") != "explicit":
            heir = marked[0]
        elif len(roster) == 1 or "entries" not in section:
            heir = next(iter(roster))
        names = sorted(roster, key=lambda name: (name != heir, name != "main"))
        return [self._agent(n, self._workspace(n, roster[n], n == heir), roster[n]) for n in names]

    def workspaces(self) -> list[Path]:
        """List the workspaces that exist, the default agent's first."""
        named = [agent.workspace for agent in self.agents()]
        found = list(filter(os.path.isdir, dict.fromkeys(named)))
        return found or list(filter(os.path.isdir, [self.shared_workspace]))

    def agent_for(self, workspace: Path) -> Agent:
        """Give the agent that works in a folder, or else one with the default settings."""
        named = (agent for agent in self.agents() if agent.workspace == workspace)
        return next(named, None) or self._agent(None, workspace, {})

    def settings_of(self, agent: str | None) -> Mapping[str, Any]:
        """Give an agent's own settings, laid over the defaults."""
        return {**self._defaults, **_roster(table(self.values.get("agents"))).get(agent or "", {})}

    @property
    def shared_workspace(self) -> Path:
        """The workspace of an agent that is the only one, or the default."""
        variable = _variable("OPENCLAW_WORKSPACE_DIR", self.folder)
        return self.path(_text(self._defaults.get("workspace")) or variable or "workspace")

    @property
    def skips_setup(self) -> bool:
        return self._defaults.get("skipBootstrap") is True

    @property
    def _defaults(self) -> Mapping[str, Any]:
        return table(table(self.values.get("agents")).get("defaults"))

    def _agent(self, name: str | None, workspace: Path, own: Mapping[str, Any]) -> Agent:
        settings = {**self._defaults, **own}
        return Agent(
            name,
            workspace,
            _cap(settings.get("bootstrapMaxChars"), _FILE_CAP),
            _cap(settings.get("bootstrapTotalMaxChars"), _TOTAL_CAP),
            settings.get("contextInjection") != "never",
        )

    def _workspace(self, name: str, own: Mapping[str, Any], is_heir: bool) -> Path:
        if named := _text(own.get("workspace")):
            return self.path(named)
        if is_heir:
            return self.shared_workspace
        shared = _text(self._defaults.get("workspace"))
        return self.path(f"{shared}/{name}" if shared else f"workspace-{name}")

    def path(self, written: str) -> Path:
        """Give the real path that a setting means."""
        written = _VARIABLE.sub(self._filled_in, written).replace("\0", "")
        return Path(os.path.realpath(self.folder / _expanded(written)))

    def _filled_in(self, variable: re.Match[str]) -> str:
        from dotenv import dotenv_values

        if variable[1]:
            return variable[0][1:]
        inline = table(self.values.get("env"))
        stored = read_text(self.folder / ".env", limits.CONFIG_BYTES) or ""
        known = {**inline, **table(inline.get("vars")), **dotenv_values(stream=io.StringIO(stored))}
        return os.environ.get(variable[2]) or _text(known.get(variable[2])) or variable[0]


def usual_folder() -> Path:
    """Find the state folder as OpenClaw does."""
    if named := os.environ.get("OPENCLAW_STATE_DIR", "").strip():
        return Path(os.path.realpath(_expanded(named)))
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    if _PROFILE.fullmatch(profile) and profile.lower() != "default":
        return Path(os.path.realpath(_expanded(f"~/.openclaw-{profile}")))
    folders = [Path(os.path.realpath(_expanded(name))) for name in ("~/.openclaw", "~/.clawdbot")]
    return next(filter(os.path.exists, folders), folders[0])


def read_config(folder: Path) -> Config:
    """Read a state folder's config, with the files that it includes. It need not have one."""
    paths = [folder / name for name in CONFIG_NAMES]
    if named := _variable("OPENCLAW_CONFIG_PATH", folder):
        paths = [Path(_expanded(named))]
    if (path := next(filter(os.path.exists, paths), None)) is None:
        return Config(folder, {})
    values = _load(path, count())
    if not isinstance(values, dict):
        raise MemtendError("ERR_CONFIG", f"{path} is not an object of settings.", _MEND)
    return Config(folder, values)


def table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _variable(name: str, folder: Path) -> str:
    """Read one of OpenClaw's variables. They say nothing of another state folder than its own."""
    return os.environ.get(name, "").strip() if folder == usual_folder() else ""


def _expanded(path: str) -> str:
    if path.partition("/")[0] != "~":
        return path
    return os.path.expanduser(os.environ.get("OPENCLAW_HOME", "").strip() or "~") + path[1:]


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _cap(value: object, default: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return default
    return int(value) if 1 <= value < float("inf") else default


def _roster(section: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Give each agent's own settings by its id. An older config has them as a list."""
    named = list(table(section.get("entries")).items())
    if "entries" not in section and isinstance(listed := section.get("list"), list):
        named = [(_text(table(own).get("id")), own) for own in listed]
    return {_agent_id(name): own for name, own in named if isinstance(own, dict)}


def _agent_id(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:64] or "main"


def _load(path: Path, files_read: Iterator[int]) -> object:
    if next(files_read) > _MOST_INCLUDES:
        problem = f"{path} includes itself, or is one of over {_MOST_INCLUDES} included files."
        raise MemtendError("ERR_CONFIG", problem, _MEND)
    if (text := read_text(path, limits.CONFIG_BYTES)) is None:
        raise MemtendError("ERR_CONFIG", f"The included file {path} does not exist.", _MEND)
    try:
        return _with_includes(_parse(text), path.parent, files_read)
    except ValueError as error:
        # The parser's own words may quote a key.
        line = re.search(r":(\d+) ", str(error))
        where = f" (line {line[1]})" if line else ""
        raise MemtendError("ERR_CONFIG", f"{path} is not valid JSON5{where}.", _MEND) from None
    except RecursionError:
        raise MemtendError("ERR_CONFIG", f"{path} nests too deeply.", _MEND) from None


@lru_cache(maxsize=8)
def _parse(text: str) -> object:
    # OpenClaw itself writes plain JSON, which json5 reads hundreds of times more slowly.
    with suppress(ValueError):
        return json.loads(text.strip() or "{}")
    import json5

    return json5.loads(text)


def _with_includes(value: object, folder: Path, files_read: Iterator[int]) -> object:
    if isinstance(value, list):
        return [_with_includes(item, folder, files_read) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: _with_includes(item, folder, files_read) for key, item in value.items()}
    parts = [_load(folder / name, files_read) for name in strings(own.pop("$include", None))]
    return reduce(_merged, [*parts, own] if own or not parts else parts)


def _merged(base: object, later: object) -> object:
    if isinstance(base, dict) and isinstance(later, dict):
        return base | {key: _merged(base.get(key), value) for key, value in later.items()}
    return base + later if isinstance(base, list) and isinstance(later, list) else later
