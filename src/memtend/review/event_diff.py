"""What a recorded event changed, from the copies that undo would use."""

from collections.abc import Iterable

from memtend.core.errors import MemtendError
from memtend.core.text import readable
from memtend.judge.diff import entries_diff, text_diff
from memtend.profile.copies import stored_copy
from memtend.profile.draft import read_manifest
from memtend.profile.env_file import known_secrets
from memtend.profile.home import Profile
from memtend.profile.ledger import search

_FILES_SHOWN = 50


def diff_of_event(profile: Profile, event_id: str) -> str:
    """Empty if it changed no memory, note or skill, as a rejection or a pin does."""
    event = next((event for event in search(profile, "id", event_id) if event.id == event_id), None)
    if event is None:
        raise MemtendError(
            "ERR_NOT_FOUND", f"No event has the id {event_id[:40]!r}.", "See: memtend log"
        )

    def text(key: str | None) -> str | None:
        return key and readable(stored_copy(profile, key))

    def texts(keys: Iterable[str | None]) -> list[str]:
        return list(filter(None, map(text, keys)))

    before, after = texts(e.before for e in event.entries), texts(e.after for e in event.entries)
    known = known_secrets(profile, [*before, *after])
    files = [file for file in read_manifest(profile, event).all_files if _is_content(file.path)]
    diffs = [
        entries_diff(before, after, f"memories/{event.target}.md", known),
        *(text_diff(text(f.before), text(f.after), f.path, known) for f in files[:_FILES_SHOWN]),
    ]
    return "\n".join(filter(None, diffs))


def _is_content(path: str) -> bool:
    is_bookkeeping = path.startswith("pending/") or path.rpartition("/")[2].startswith(".")
    return not is_bookkeeping and path not in ("memories/MEMORY.md", "memories/USER.md")
