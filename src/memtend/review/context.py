"""Choose the approved notes to hand the agent with a message."""

from collections.abc import Collection
from datetime import datetime
from itertools import islice

from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.review.context_outdated import is_outdated
from memtend.store.note_index import bearing_on, has_filed
from memtend.text.search.relevance import excerpt_for
from memtend.text.secrets.find import redact

_MOST_NOTES = 3
_MOST_CHECKED = 12
_NOTE_CHARS = 600
_MESSAGE_CHARS = 4000


class Note(Record, frozen=True):
    text: str
    source: str
    """Its file and its date, by which a later version is told from an outdated one."""
    at: datetime


class Context(Record, frozen=True):
    notes: tuple[Note, ...]


def context(host: Host, message: str, stores: Collection[str] | None = None) -> Context:
    """Give up to three notes that bear on a message.

    `stores` are the documents that the conversation is shown. By default the settings say which.
    """
    if host.project and not has_filed(host):  # spares each prompt a walk of the project's folders
        return Context(())
    is_shown = host.settings().checked().hands_over_notes if stores is None else stores.__contains__
    if len(message) > _MESSAGE_CHARS:  # what is asked stands before or after a pasted text
        message = f"{message[: _MESSAGE_CHARS // 2]}\n{message[-_MESSAGE_CHARS // 2 :]}"
    notes: dict[str, Note] = {}
    for note in islice(bearing_on(host, message, is_shown), _MOST_CHECKED):
        if is_outdated(host, note):
            continue
        text = excerpt_for(message, redact(note.text, secrets_of(host)), _NOTE_CHARS)
        source = f"{host.agent_path(note.path)}, noted {note.at:%Y-%m-%d %H:%M} UTC"
        notes.setdefault(text, Note(text, source, note.at))
        if len(notes) == _MOST_NOTES:
            break
    return Context(tuple(notes.values()))
