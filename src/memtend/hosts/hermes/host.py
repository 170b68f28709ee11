"""Find a Hermes profile, and offer it as a host. What few commands need is imported on demand."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.patterns import lazy_pattern
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.hermes.memory_file import MemoryFile, parse_memory
from memtend.hosts.hermes.staging import Pending
from memtend.hosts.host import Document, Host
from memtend.hosts.library import Library
from memtend.hosts.loading import Loading
from memtend.hosts.staged import SUBSYSTEMS

if TYPE_CHECKING:
    from memtend.hosts.hermes.config import Config
    from memtend.models.chat import Model, Redact
    from memtend.models.spec import Endpoint

PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_DOCKER_HOME = Path("/opt/data")
_SIGNS = (
    "memories",
    "pending/memory",
    "pending/skills",
    "skills/.usage.json",
    "memtend/ledger.jsonl",
)
# Not `model`, nor `memory: 4g`: many a project's config.yaml has those.
_HERMES_SECTION = lazy_pattern(
    r"""^[{"']*(?:_config_version|toolsets|mcp_servers|memtend"""
    r"""|(?:memory|skills|curator)(?=["']?:\s*(?:$|[#{])))["']?:""",
    re.MULTILINE,
)
_HERMES_FILES = {"config.yaml", "SOUL.md", "state.db", "skills"}
_KEPT_BESIDE = lazy_pattern(
    r"\..*|(?:README|LICENSE|state\.db|config\.yaml).*|auth\.json|cron|logs|plugins|sessions"
)
_STRAYS = {"memtend", ".env", ".DS_Store", "lost+found"}
_NAME_IT = "Name the folder that holds memories/ with --home DIR or HERMES_HOME."
_OTHER_AGENTS = "For another agent, add --agent claude, codex or openclaw. See: memtend agents"


_SESSIONS_WITH = """
    SELECT m.session_id
    FROM messages_fts f JOIN messages m ON m.id = f.rowid
    WHERE messages_fts MATCH ? AND (m.active = 1 OR m.compacted = 1)
    ORDER BY m.id DESC LIMIT 20
"""
# Scheduled jobs are left out: an hourly one would keep the agent busy for ever.
_LAST_MESSAGE = """
    SELECT MAX(m.timestamp) FROM messages m LEFT JOIN sessions s ON s.id = m.session_id
    WHERE s.source IS NOT 'cron' AND m.timestamp <= ?
"""
# Only a model's own message has a reason for its end.
_LAST_REPLY = """
    SELECT MAX(timestamp) FROM messages
    WHERE role = 'assistant' AND finish_reason IS NOT NULL AND timestamp <= ?
"""


class Hermes(Host):
    agent = model_spec = "hermes"
    title = "Hermes"
    keeps_layout = False
    enforces_ceilings = True

    @property
    def state(self) -> Path:
        return self.home / "memtend"

    @cached_property
    def documents(self) -> Mapping[str, Document]:
        return {
            "MEMORY": Document("MEMORY", self.home / "memories/MEMORY.md"),
            "USER": Document("USER", self.home / "memories/USER.md", "user"),
        }

    def parse(self, name: str, data: bytes | None) -> MemoryFile:
        return parse_memory(data, self.documents[name].path)

    @property
    def note_folders(self) -> tuple[str, ...]:
        return ("notes", "topics", "memory", "memories")

    @property
    def instruction_files(self) -> tuple[str, ...]:
        return (
            *("SOUL.md", "AGENTS.md", "HERMES.md", ".hermes.md", "CLAUDE.md", ".cursorrules"),
            *("IDENTITY.md", "TOOLS.md"),
        )

    @property
    def env_file(self) -> Path:
        return self.home / ".env"

    def locks(self) -> list[Path]:
        locks = [document.path.with_suffix(".md.lock") for document in self.documents.values()]
        return [*locks, self.skills / ".usage.json.lock"] if self.skills.is_dir() else locks

    def siblings(self) -> Mapping[str, Host]:
        home = self.home
        is_named = home.parent.name == "profiles" and PROFILE_NAME.fullmatch(home.name)
        root = home.parent.parent if is_named and home.name != "default" else home
        named = (path for path in sorted(root.glob("profiles/*/")) if path.name != "default")
        found = {path.name: Hermes(path) for path in named if PROFILE_NAME.fullmatch(path.name)}
        has_default = root == home or any((root / n).exists() for n in ("config.yaml", "memories"))
        return {"default": Hermes(root), **found} if has_default else found

    def agent_path(self, name: str) -> str:
        """Spell a stored path briefly, so that the agent can open it from any folder."""
        path = self.home / name
        if path.is_relative_to(Path.home()):
            return f"~/{path.relative_to(Path.home()).as_posix()}"
        return name if Path(name).is_absolute() else f"$HERMES_HOME/{name}"

    def settings(self) -> "Config":
        from memtend.hosts.hermes.config import read_config_or_defaults

        return read_config_or_defaults(self)

    def brings_back_notes(self, document: str) -> bool:
        config = self.settings()
        # A plugin from an earlier release lacks this file, and hands nothing over.
        is_installed = (self.home / "plugins/memtend/notes.py").is_file()
        enabled, disabled = config.texts("plugins.enabled"), config.texts("plugins.disabled")
        is_loaded = "memtend" in enabled and "memtend" not in disabled
        return is_installed and is_loaded and config.hands_over_notes(document)

    def setup_warnings(self, skill_names: Collection[str]) -> Iterable[str]:
        from memtend.hosts.hermes.idle_settings import idle_settings

        if not (config := self.settings()).error:
            yield from map(" ".join, idle_settings(config, skill_names))
            yield from (str(config.gate_warning(s)) for s in SUBSYSTEMS if config.is_misread(s))

    def why_hidden(self, text: str) -> Hidden | None:
        from memtend.hosts.hermes.memory_scan import find_block

        return find_block(self, text)

    def loading(self, name: str, contents: Contents) -> Loading:
        from memtend.hosts.hermes.memory_scan import blocked_entries

        blocked, entries = blocked_entries(self, name, contents), enumerate(contents.entries)
        return Loading(hidden={at: blocked[text] for at, text in entries if text in blocked})

    @property
    def library(self) -> Library:
        from memtend.hosts.hermes.library import HermesLibrary

        return HermesLibrary(self)

    @cached_property
    def staging(self) -> Pending:
        return Pending(self.home)

    def sessions_with(self, phrase: str) -> list[str]:
        quoted = '"' + phrase.replace('"', '""') + '"'
        try:
            return [str(session) for session in _query(self, _SESSIONS_WITH, quoted)]
        except MemtendError:
            return []

    def last_message_at(self, until: datetime) -> datetime | None:
        return _latest(self, _LAST_MESSAGE, until)

    def job_seconds(self) -> float:
        setting = self.settings().get("cron.script_timeout_seconds")
        for value in (os.environ.get("HERMES_CRON_SCRIPT_TIMEOUT"), setting):
            with suppress(ValueError):
                if (seconds := float(str(value))) >= 1:
                    return seconds
        return super().job_seconds()

    def endpoint(self) -> "Endpoint":
        from memtend.hosts.hermes.agent_model import agent_endpoint

        return agent_endpoint(self)

    def own_model(self, redact: "Redact") -> "Model | None":
        from memtend.hosts.hermes.hermes_python import find_hermes
        from memtend.hosts.hermes.own_model import HermesModel

        hermes = find_hermes(self)
        return HermesModel(hermes.python, hermes.source, self.home, redact) if hermes else None


def last_reply_at(host: Host, until: datetime) -> datetime | None:
    """Give the time at which the agent's model last answered."""
    return _latest(host, _LAST_REPLY, until)


def _latest(host: Host, query: str, until: datetime) -> datetime | None:
    found = _query(host, query, until.timestamp())
    return datetime.fromtimestamp(found[0], UTC) if any(found) else None


def _query(host: Host, query: str, parameter: object) -> list[Any]:
    """Read one column from Hermes's past conversations, which are opened read-only."""
    path = host.home / "state.db"
    if not path.is_file() or not path.stat().st_size:
        return []
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)) as database:
            return [value for (value,) in database.execute(query, (parameter,))]
    except sqlite3.Error as error:
        raise MemtendError("ERR_STORAGE", f"{path} cannot be read ({error}).") from error


def locate(
    home: Path | None = None, may_be_empty: bool = False, project: Path | None = None
) -> Host:
    """Find the profile that was asked for, else the one that the `hermes` command would use.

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
                "If it is another agent's folder, add --agent claude, openclaw or codex.",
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
    raise _not_found(f"There is no Hermes profile at {usual}.", _OTHER_AGENTS)


def _is_profile(folder: Path) -> bool:
    """Tell a profile by the memories/ that Hermes makes, or by the signs of one made by hand."""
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


def _not_found(message: str, *ways: str) -> MemtendError:
    demo = "To try memtend without a profile, run: memtend demo"
    return MemtendError("ERR_NOT_FOUND", message, _NAME_IT, *ways, demo)
