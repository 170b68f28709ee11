"""The routes that answer many changes at once, and that ask for advice."""

from memtend.client import records as r
from memtend.client.live import Consulted, LiveClient
from memtend.core.records import Record
from memtend.web.api.answers import Answered, answered
from memtend.web.route import Digest, Words, route


class Adviser(Record, frozen=True):
    model: str | None


@route("GET", "plan", "review.plan")
def show_plan(client: LiveClient, only: r.Advice | None = None) -> r.Plan:
    """Say what following the advice would do, and how full it would leave each file."""
    return client.plan(only)


@route("POST", "plan/follow", "review.followed")
def follow_plan(client: LiveClient, digest: Digest, only: r.Advice | None = None) -> Answered:
    """Carry out the plan that was shown, as one decision."""
    return answered(client, client.queue.follow(digest, only))


@route("GET", "plan/adviser", "review.adviser")
def show_adviser(client: LiveClient) -> Adviser:
    """Name the model that would advise."""
    return Adviser(client.adviser)


# A request cannot name the model: that could be a command.
@route("POST", "plan/advise", "review.advised")
def ask_for_advice(client: LiveClient) -> Consulted:
    """Have the owner's model group the memory writes and advise on them. Decides nothing."""
    return client.advise()


@route("POST", "changes/reject-warned", "review.rejected")
def reject_warned(client: LiveClient, warning: Words, reason: Words | None = None) -> Answered:
    """Drop every write that carries this kind of warning."""
    return answered(client, client.queue.reject_warned(warning, reason))
