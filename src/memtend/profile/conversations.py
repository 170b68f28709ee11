"""Past conversations in Hermes's state.db, opened read-only."""

from contextlib import closing

from memtend.profile.home import Profile

_QUERY = """
    SELECT m.session_id
    FROM messages_fts f JOIN messages m ON m.id = f.rowid
    WHERE messages_fts MATCH ? AND (m.active = 1 OR m.compacted = 1)
    ORDER BY m.id DESC LIMIT 20
"""


def sessions_with(profile: Profile, phrase: str) -> list[str]:
    """The session of each recent message that holds the phrase. Empty if we cannot look."""
    path = profile.home / "state.db"
    if not path.is_file():
        return []
    import sqlite3

    quoted = '"' + phrase.replace('"', '""') + '"'
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)) as database:
            return [str(id_) for (id_,) in database.execute(_QUERY, (quoted,))]
    except sqlite3.Error:
        return []
