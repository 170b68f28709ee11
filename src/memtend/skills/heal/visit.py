"""What healing says of one skill."""

from typing import Literal

from memtend.core import limits
from memtend.core.records import Record
from memtend.skills.incidents import Health
from memtend.skills.running.failure import Failure

Outcome = Literal["patched", "healthy", "waiting", "not_drift", "unhealed", "gave_up", "failed"]


class Visit(Record, frozen=True):
    name: str
    outcome: Outcome
    reason: str
    id: str | None = None
    by: Literal["rules", "model"] | None = None


def not_drift(name: str, failure: Failure, why: str | None = None) -> Visit:
    message = failure.message
    sentence = message if message.endswith((".", "!", "?")) else f"{message}."
    return Visit(name, "not_drift", f"{sentence} {why or failure.advice(name, None)[0]}")


def given_up(name: str, health: Health) -> Visit | None:
    if health.attempts < limits.HEAL_ATTEMPTS:
        return None
    reason = f"{health.attempts} attempts have not mended it. Try again with --force."
    return Visit(name, "gave_up", reason)


def patched(
    name: str, id_: str | None, by: Literal["rules", "model"], untried: str | None
) -> Visit:
    reason = f"Not tried, as {untried.rstrip('.')}." if untried else "Its trial passed."
    return Visit(name, "patched", reason, id_, by)
