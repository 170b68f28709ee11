"""The types with which the agent gives verdicts of its own to `trims.propose_for_agent`."""

from memtend.trim.advice import Advice, Drop, Tier
from memtend.trim.propose import DEFAULT_TARGET
from memtend.trim.submitted import Submitted as OwnAdvice

__all__ = ["DEFAULT_TARGET", "Advice", "Drop", "OwnAdvice", "Tier"]
