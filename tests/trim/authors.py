"""Entries that can be tightened and merged, and scripted authors for them."""

import json
from datetime import UTC, datetime

from memtend.core.errors import MemtendError
from memtend.models.chat import Reply
from memtend.trim.advice import Advice
from memtend.trim.answers import note_shown
from memtend.trim.submitted import Submitted, propose_for_agent
from tests import second_opinion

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


def says(numbers, verdict, **fields):
    names = [f"MEMORY §{n}" for n in (numbers if isinstance(numbers, list) else [numbers])]
    return {"entries": names, "verdict": verdict, "reason": "Because.", **fields}


class Scripted:
    """A model that gives its answers in turn, the last one for good, and reviews honestly.

    An answer is a list of verdicts, a text, or MemtendError.
    """

    def __init__(self, answers):
        self._answers = answers
        self.instructions, self.asked, self.reviewed = "", [], []

    def __call__(self, instructions, turns, tools):
        assert tools == []
        if second_opinion.is_asked_for(instructions):
            self.reviewed.append(turns[-1])
            return Reply(
                second_opinion.answer(turns[-1], {"Never restart it": "opposite"}), (), 7, 3
            )
        answer = self._answers[min(len(self.asked), len(self._answers) - 1)]
        self.instructions = instructions
        self.asked.append(turns[-1])
        if answer is MemtendError:
            raise MemtendError("ERR_MODEL_UNAVAILABLE", "The model is down.", "Wait.")
        text = answer if isinstance(answer, str) else json.dumps({"verdicts": answer})
        return Reply(text, (), 7, 3)
