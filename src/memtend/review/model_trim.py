"""Trim with the model in the settings, for the tick, the chat and the panel."""

import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.files import locked
from memtend.hosts.agent_model import open_text_model
from memtend.hosts.host import Host
from memtend.models.chat import Reply, calls_end_within
from memtend.trim.proposal import Proposal
from memtend.trim.propose import DEFAULT_TARGET, propose

MOST_SECONDS = 1800
_GLANCE_SECONDS = 0.5  # `is_trimming` holds the lock for a moment
_glancing = threading.Lock()  # or one thread would take another's glance for a trim


class Trimmed(NamedTuple):
    proposal: Proposal
    unopened: MemtendError | None
    """Why the model could not be opened, so that the rules decided."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings that the proposal itself does not hold."""
        if not self.unopened:
            return ()
        cause = " ".join([self.unopened.message, *self.unopened.suggestions[:1]])
        return (f"The rules decided, as the trim's model cannot be used. {cause}",)


def trim_with(
    model: str | None,
    host: Host,
    now: datetime,
    corpus: Path | None,
    *,
    force: bool = False,
    target: float = DEFAULT_TARGET,
    seconds: float = MOST_SECONDS,
    progress: Callable[[str], None] = lambda step: None,
) -> Trimmed:
    """Make a proposal, one at a time, so that a second press of a button is not paid for."""
    unopened = None
    try:
        if model:
            open_text_model(model, lambda *_: Reply(), lambda: host)
    except MemtendError as error:
        model, unopened = None, error
    busy = MemtendError("ERR_LOCKED", "A trim is already at work.", "Wait for its proposal.")
    with locked(_lock_path(host), _GLANCE_SECONDS, busy), calls_end_within(seconds):
        proposal = propose(
            host, now, force=force, target=target, model=model, corpus=corpus, progress=progress
        )
    return Trimmed(proposal, unopened)


def is_trimming(host: Host) -> bool:
    if not _lock_path(host).exists():
        return False
    try:
        with _glancing, locked(_lock_path(host), seconds=0):
            return False
    except MemtendError:
        return True


def _lock_path(host: Host) -> Path:
    return host.state / "trim.lock"
