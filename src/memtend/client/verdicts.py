"""Let the agent propose a trim with verdicts of its own."""

from collections.abc import Sequence

from memtend.client import Client
from memtend.trim import submitted
from memtend.trim.advice import Advice, Drop, Tier
from memtend.trim.proposal import Proposal
from memtend.trim.propose import DEFAULT_TARGET
from memtend.trim.submitted import Submitted as OwnAdvice

__all__ = ["DEFAULT_TARGET", "Advice", "Drop", "OwnAdvice", "Tier"]


def propose_for_agent(
    client: Client, own: Sequence[OwnAdvice], *, force: bool, target: float
) -> tuple[Proposal, list[submitted.Refusal]]:
    """Give the proposal, which does not count as read, and the verdicts that were refused."""
    return submitted.propose_for_agent(
        client.host, client.now, own, force=force, target=target, corpus=client.corpus.checkout()
    )
