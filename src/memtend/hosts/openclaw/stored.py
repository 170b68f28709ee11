"""Read what OpenClaw keeps beside its config: credentials, and whether a workspace is set up."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.patterns import lazy_pattern
from memtend.hosts.openclaw.config import Config

_SHARED_DATABASE = "state/openclaw.sqlite"
_AUTH_FILES = (
    "agents/*/agent/auth*.json*",
    "agents/*/agent/models.json",
    "credentials/*.json*",
    "secrets.json",
)
_SHARED_AUTH = (
    "SELECT value_json FROM config_machine_state "
    "WHERE state_key = 'authProfiles.store' OR state_key LIKE 'model-account:%'"
)
# Not every name that ends in "key": a session's or a project's is no secret.
_MAY_HOLD_ONE = lazy_pattern(
    r"[A-Z][A-Z0-9_]*|(?i:.*(?:(?:api|access|aes|encrypt|private|secret)[-_]?key"
    r"|token|secret|password|authorization|cookie|url))"
)
_TOKEN_FIELDS = ("key", "access", "refresh")


def credentials(config: Config) -> Iterator[tuple[str, str]]:
    """Give the name and value of each setting and saved login that may be a credential."""
    yield from _settings_in(config.values, ())
    for text in _logins(config.folder):
        with suppress(ValueError, TypeError, RecursionError):
            yield from _settings_in(json.loads(text), _TOKEN_FIELDS)
    yield from rows_of(
        config.folder / _SHARED_DATABASE,
        "SELECT iif(kind = 'secret', 'SECRET', name), value FROM secret_store_entries",
    )


def is_set_up(folder: Path, workspace: Path) -> bool:
    """Tell whether OpenClaw has recorded that a workspace's first conversation is over."""
    query = "SELECT workspace_path FROM workspace_setup_state WHERE setup_completed_at != ''"
    return (str(workspace),) in rows_of(folder / _SHARED_DATABASE, query)


def _logins(folder: Path) -> Iterator[str]:
    """Give the JSON of each store of logins, in the databases and in the older files."""
    for path in (path for pattern in _AUTH_FILES for path in folder.glob(pattern)):
        with suppress(MemtendError):
            yield read_text(path, limits.CONFIG_BYTES) or ""
    for path in folder.glob("agents/*/agent/openclaw-agent.sqlite"):
        yield from (text for (text,) in rows_of(path, "SELECT store_json FROM auth_profile_store"))
    yield from (text for (text,) in rows_of(folder / _SHARED_DATABASE, _SHARED_AUTH))


def _settings_in(
    value: object, token_fields: tuple[str, ...], name: str = ""
) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _settings_in(item, token_fields, "TOKEN" if key in token_fields else key)
    elif isinstance(value, list):
        for item in value:
            yield from _settings_in(item, token_fields, name)
    elif isinstance(value, str) and _MAY_HOLD_ONE.fullmatch(name):
        yield name, value


def rows_of(path: Path, query: str) -> list[Any]:
    """Query a database, read-only. One that is missing, or of another version, has no rows."""
    if not path.is_file():
        return []
    import sqlite3

    # Even a reader would leave a log beside a database that has none.
    is_open = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.as_uri()}?{'mode=ro' if is_open else 'immutable=1'}"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True, timeout=2)) as db:
        return db.execute(query).fetchall()
    return []
