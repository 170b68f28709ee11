"""Read Hermes's skill folders, counters, installers, locks and curator ledger."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import Any, Literal

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, read_text
from memtend.core.text import decode, digest
from memtend.hosts.hermes.config import VARIABLE_ADVICE, Config, read_config_or_defaults
from memtend.hosts.hermes.jobs_file import JobsJson
from memtend.hosts.host import Host
from memtend.hosts.library import (
    Entry,
    Header,
    HiddenSkill,
    Library,
    LoggedChange,
    Matcher,
    Reader,
    Usage,
    Use,
)
from memtend.hosts.staged import AGENT, BACKGROUND, FOREGROUND, safe_label

_MEND = "Mend it, or restore it from a backup."


class UsageJson:
    """skills/.usage.json, which holds the counters, pins and author marks."""

    def __init__(self, root: Path) -> None:
        self.path = root / ".usage.json"
        self.lock = root / ".usage.json.lock"

    def parse(self, data: bytes | None) -> Usage:
        try:
            usage = {} if data is None else json.loads(decode(data, self.path))
        except (ValueError, RecursionError, MemtendError):
            usage = None
        if not isinstance(usage, dict) or not all(isinstance(r, dict) for r in usage.values()):
            raise MemtendError("ERR_STORAGE", f"{self.path} is damaged.", _MEND)
        return usage

    def encode(self, usage: Usage) -> bytes:
        try:
            text = msgspec.json.format(json.dumps(usage, sort_keys=True, ensure_ascii=False))
        except ValueError:  # NaN, or a name that is not text; this way is several times slower
            text = json.dumps(usage, indent=2, sort_keys=True, ensure_ascii=False)
        return text.encode(errors="backslashreplace")


class _LedgerFile(msgspec.Struct):
    path: str
    sha256: str


class _LedgerLine(msgspec.Struct):
    id: str
    actor: str = ""
    before: tuple[_LedgerFile, ...] = ()
    after: tuple[_LedgerFile, ...] = ()


class HermesLibrary(Library):
    log_reason = "applied by Hermes, says its curator ledger"
    description_chars = 60

    def __init__(self, host: Host) -> None:
        super().__init__(host.skills)
        self.usage_file = UsageJson(host.skills)
        self._host, self._root = host, host.skills
        self._hub_lock = host.skills / ".hub" / "lock.json"
        self.jobs_file = self._jobs = JobsJson(host.home / "cron")

    @cached_property
    def _config(self) -> Config:
        return read_config_or_defaults(self._host)

    def roots(self) -> Sequence[Path]:
        return [self._root, *self._config.other_skill_folders()]

    def create_dir(self) -> Path | None:
        return self._config.skills_create_dir()

    def root_for_new(self, like: Path | None = None) -> Path:
        if problem := self._config.create_dir_problem():
            raise MemtendError("ERR_CONFIG", f"{problem}.", VARIABLE_ADVICE)
        return self.create_dir() or self._root

    def settings_error(self) -> MemtendError | None:
        return self._config.error

    def headers(self, text: str, folder_name: str, fault: str = "") -> tuple[Header, ...]:
        from memtend.hosts.hermes.hidden_skills import read_headers

        return read_headers(text, folder_name, fault)

    def disabled(self) -> set[str]:
        return self._config.disabled_skills()

    def hidden(self, entries: Iterable[Entry]) -> dict[Entry, HiddenSkill]:
        from memtend.hosts.hermes.hidden_skills import hidden_skills

        return hidden_skills(self._config, entries, self)

    def runs_inline_shell(self) -> bool:
        return str(self._config.get("skills.inline_shell")).lower() not in ("none", "false", "0")

    def installer(self, name: str, folder: str) -> Literal["hub", "bundled"] | None:
        bundled, hub, _ = self._installed
        if name in hub or folder in hub:
            return "hub"
        return "bundled" if name in bundled else None

    def installer_errors(self) -> Sequence[MemtendError]:
        return self._installed[2]

    @cached_property
    def _installed(self) -> tuple[set[str], set[str], list[MemtendError]]:
        """The bundled skills' names, the hub skills' names and folders, and any errors."""
        bundled, hub, errors = set[str](), set[str](), []
        try:
            lines = _read(self._root / ".bundled_manifest").split("\n")
            bundled = {line.partition(":")[0].strip() for line in lines}
        except MemtendError as error:
            errors.append(error)
        try:
            installed = json.loads(_read(self._hub_lock) or "{}").get("installed") or {}
            folders = [entry.get("install_path") or "." for entry in installed.values()]
            hub = {*installed, *(os.path.normpath(self._root / folder) for folder in folders)}
        except MemtendError as error:
            errors.append(error)
        except (ValueError, RecursionError, AttributeError, TypeError):
            errors.append(MemtendError("ERR_STORAGE", f"{self._hub_lock} is damaged.", "Mend it."))
        return bundled, hub, errors

    def uses(self, read: Reader) -> Iterable[Use | MemtendError]:
        from memtend.hosts.hermes.skill_uses import read_uses

        return read_uses(self._config, self._jobs, read)

    def may_archive(self, record: Mapping[str, Any]) -> bool:
        is_marked = record.get("created_by") == "agent" or record.get("agent_created") is True
        is_curating = self._config.get("curator.enabled") is not False
        return is_curating and is_marked and not record.get("pinned")

    def side_files(self) -> Sequence[Path]:
        from memtend.hosts.hermes.skill_uses import GATEWAY_FILES, bundle_files

        home = self._host.home
        gateway = (home / name for name in GATEWAY_FILES)
        return [self._hub_lock, self._jobs.path, *gateway, *bundle_files(home)]

    def takes_locks(self) -> bool:
        """Look for the folder that a newer Hermes makes on its first write to a skill."""
        return (self._root / ".locks").is_dir()

    def locks(self, names: Iterable[str]) -> set[Path]:
        keys = (digest(name.rpartition("/")[2].encode(errors="surrogatepass")) for name in names)
        return {self._root / ".locks" / f"{key}.lock" for key in keys}

    def patch_matcher(self, *, is_batch: bool) -> Matcher:
        from memtend.hosts.hermes.patch_matching import match_patch

        # Only the newer Hermes makes batches and locks, and nothing else tells whose patch it is.
        return partial(match_patch, is_newer=is_batch or self._had_locks)

    @cached_property
    def _had_locks(self) -> bool:
        return self.takes_locks()

    def restore_edits(self, name: str, read: Reader) -> Mapping[Path, bytes]:
        """Take it off the list of archived bundled skills, which an update leaves out."""
        path = self._root / ".curator_suppressed"
        lines = (read(path) or b"").splitlines(keepends=True)
        kept = [line for line in lines if line.strip() != name.encode()]
        return {} if kept == lines else {path: b"".join(kept)}

    def logged_changes(self) -> Iterator[LoggedChange]:
        """Read the curator ledger. A line that cannot be read is skipped."""

        origins = {"curator": BACKGROUND, "user": FOREGROUND}
        homes = [f"{home.as_posix()}/" for home in (self._host.home, self._host.home.resolve())]

        def by_name(files: Sequence[_LedgerFile]) -> dict[str, str]:
            paths = ((PurePath(file.path).as_posix(), file.sha256) for file in files)
            return {p.removeprefix(h): key for p, key in paths for h in homes if p.startswith(h)}

        data = None
        with suppress(MemtendError, OSError):
            data = read_bytes(self._root / ".curator_ledger.jsonl", limits.STATE_FILE_BYTES)
        for text in (data or b"").splitlines():
            with suppress(ValueError, RecursionError):
                line = msgspec.json.decode(text, type=_LedgerLine)
                origin = origins.get(line.actor, AGENT)
                label = safe_label(line.id)
                yield LoggedChange(label, origin, by_name(line.before), by_name(line.after))


def _read(path: Path) -> str:
    return (read_text(path, limits.STATE_FILE_BYTES) or "").strip()
