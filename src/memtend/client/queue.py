"""What goes with `Client.queue` and `Client.writes`, whose methods are in `memtend.review`."""

from memtend.gate.queue import PLAIN_SKILL
from memtend.gate.sightings import undo_point
from memtend.review.changes import Diffs, Member, joined
from memtend.review.queue import Inbox, ReviewQueue

__all__ = ["PLAIN_SKILL", "Diffs", "Inbox", "Member", "ReviewQueue", "joined", "undo_point"]
