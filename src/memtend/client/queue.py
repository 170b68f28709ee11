"""What goes with `Client.queue` and `Client.writes`, whose methods are in `memtend.review`."""

from memtend.gate.queue import PLAIN_SKILL
from memtend.gate.sightings import undo_point
from memtend.review.changes import Diffs, joined
from memtend.review.queue import Inbox, ReviewQueue

__all__ = ["PLAIN_SKILL", "Diffs", "Inbox", "ReviewQueue", "joined", "undo_point"]
