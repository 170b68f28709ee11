"""Past conversations in Hermes's state.db, opened read-only."""

from contextlib import closing
from datetime import UTC, datetime

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host

_QUERY = """
    SELECT m.session_id
    FROM messages_fts f JOIN messages m ON m.id = f.rowid
    WHERE messages_fts MATCH ? AND (m.active = 1 OR m.compacted = 1)
    ORDER BY m.id DESC LIMIT 20
"""
_LAST_MESSAGE = """
    SELECT MAX(m.timestamp) FROM messages m LEFT JOIN sessions s ON s.id = m.session_id
    WHERE s.source IS NOT 'cron' AND m.timestamp <= ?
"""
# Only a model's own message has a reason for its end.
_LAST_REPLY = """
    SELECT MAX(timestamp) FROM messages
    WHERE role = 'assistant' AND finish_reason IS NOT NULL AND timestamp <= ?
"""


def last_message_at(host: Host, until: datetime) -> datetime | None:
    """Scheduled jobs are left out: an hourly one would keep the agent busy for ever."""
    return _latest(host, _LAST_MESSAGE, until)


def last_reply_at(host: Host, until: datetime) -> datetime | None:
    """When the agent's model last answered."""
    return _latest(host, _LAST_REPLY, until)


def _latest(host: Host, query: str, until: datetime) -> datetime | None:
    path = host.home / "state.db"
    if not path.is_file() or not path.stat().st_size:
        return None
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)) as database:
            [seconds] = database.execute(query, (until.timestamp(),)).fetchone()
    except sqlite3.Error as error:
        raise MemtendError("ERR_STORAGE", f"{path} cannot be read ({error}).") from error
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def sessions_with(host: Host, phrase: str) -> list[str]:
    """The session of each recent message that holds the phrase. Empty if we cannot look."""
    path = host.home / "state.db"
    if not path.is_file():
        return []
    import sqlite3

    quoted = '"' + phrase.replace('"', '""') + '"'
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)) as database:
            return [str(id_) for (id_,) in database.execute(_QUERY, (quoted,))]
    except sqlite3.Error:
        return []
