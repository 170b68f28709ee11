"""What we landed on a corpus. git has the content; a fast-forward leaves it no other trace."""

import os
from datetime import datetime
from pathlib import Path

import msgspec

from memtend.core import actor, clock, limits
from memtend.core.files import copy_owner, open_private, read_bytes
from memtend.core.records import FORMAT, Record, new_id
from memtend.corpus.store import Corpus


class Landing(Record, frozen=True, kw_only=True):
    id: str = msgspec.field(default_factory=new_id)
    at: datetime = msgspec.field(default_factory=clock.now)
    action: str
    target: str
    """The branch that moved."""
    before: str
    after: str
    """Its commit on each side, or "" where it did not exist."""
    reason: str
    """The subject of its last commit."""
    ref: str | None = None
    undoes: str | None = None
    by: actor.Actor | None = None
    """Who decided, and through which surface."""
    fingerprints: tuple[str, ...] = ()
    """By these its commits are found after a rebase."""
    format: int = FORMAT

    @property
    def is_of_whole_branch(self) -> bool:
        """Whether it discarded its target or brought that back, and so landed no commit."""
        return not (self.before and self.after)


def read_landings(corpus: Corpus) -> list[Landing]:
    """The oldest first. A line that a crash tore is passed over, as its journal writes it again."""
    decoder, landings = msgspec.json.Decoder(Landing), []
    for line in (read_bytes(_path(corpus), limits.STATE_FILE_BYTES) or b"").splitlines():
        try:
            landings.append(decoder.decode(line))
        except ValueError:
            continue
    return landings


def note_landing(corpus: Corpus, landing: Landing) -> None:
    """Safe to repeat. The caller holds the checkout lock."""
    line = msgspec.json.encode(landing) + b"\n"
    with open(_path(corpus), "ab+", opener=open_private) as file:
        file.seek(max(0, file.tell() - len(line)))
        if (last := file.read()) != line:
            is_torn = last and not last.endswith(b"\n")
            file.write(b"\n" + line if is_torn else line)
            file.flush()
            os.fsync(file.fileno())
    copy_owner(corpus.state, _path(corpus))


def _path(corpus: Corpus) -> Path:
    return corpus.state / "landings.jsonl"
