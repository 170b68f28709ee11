"""Entries that merge, and the agent as their author."""

from datetime import UTC, datetime

from memtend.trim.advice import Advice
from memtend.trim.shown import note_shown
from memtend.trim.submitted import Submitted, propose_for_agent

WORDY = (
    "The reporting database is a database that listens on port 5433 and keeps its exports for 14 "
    "days. Never restart it, and use pgcli over psql."
)
SHORT = (
    "Reporting database listens on port 5433, keeps exports for 14 days. Never restart it, and "
    "use pgcli over psql."
)
BACKUP = "The photo backup runs every night at 02:00."
PLACE = "The photo backup is written to /srv/photos."
KEPT = "The photo backup is kept for 30 days."
MERGED = (
    "The photo backup runs every night at 02:00, is written to /srv/photos, is kept for 30 days."
)
ALL = "apply MEMORY 1 and 3, USER 2"


def submit(home, *advice):
    """Give the refusals. The owner has read the proposal."""
    now = datetime(2026, 9, 14, tzinfo=UTC)
    proposal, refusals = propose_for_agent(home.profile, now, [Submitted(one) for one in advice])
    note_shown(home.profile, proposal)
    return refusals


def merge_by_agent(home, *names, text=MERGED):
    return submit(home, Advice(names, "MERGE", "One subject.", text))
