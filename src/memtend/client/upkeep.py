"""See how things stand, settle outside changes, change settings, and do what is due."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.client import Area
from memtend.client import records as r
from memtend.hosts.staged import SUBSYSTEMS

if TYPE_CHECKING:
    from memtend.review.upkeep import Job


class UpkeepArea(Area):
    def status(self) -> r.Status:
        from memtend.review.status import status

        return status(self._host, self._client.now, self._client.repo)

    def drift(self) -> list[r.Drift]:
        """Give the outside changes for the owner to read. Settling one then means that diff."""
        from memtend.gate.drift import watch

        return watch(self._host)

    def settle_drift(
        self, names: Sequence[str] | None, *, accept: bool, expect: str | None = None
    ) -> r.Settled:
        """Accept or revert outside changes, each by its id or its last part. None means all."""
        from memtend.gate.drift_decide import settle_drift

        return settle_drift(self._host, names, accept=accept, expect=expect)

    def setting(self, key: str) -> object:
        """Give the value in force, with credentials redacted."""
        from memtend.gate.settings import get_setting

        return get_setting(self._host, key)

    def set(self, key: str, value: str) -> object:
        from memtend.gate.settings import set_setting

        return set_setting(self._client.open(may_be_empty=True), key, value)

    def prepare(self) -> list[str]:
        """Start to watch for outside changes, and turn the gate on if there is one.

        It makes the folder of a new Hermes profile. Gives warnings.
        """
        from memtend.gate.settings import prepare

        named = self._client.home or os.environ.get("HERMES_HOME", "").strip()
        if named and self._client.is_hermes:
            Path(named).expanduser().mkdir(0o700, parents=True, exist_ok=True)
        prepare(host := self._client.open(may_be_empty=True))
        settings = host.settings().checked()
        return [found for s in SUBSYSTEMS if (found := settings.gate_warning(s))]

    def witness(self) -> dict[str, bool]:
        """Record the writes that the agent has applied or staged, and say which gates are on."""
        from memtend.gate.reconcile import look

        look(host := self._client.open(catches_up=False))
        settings = host.settings()
        return {subsystem: settings.is_gated(subsystem) for subsystem in SUBSYSTEMS}

    def hold(self, reason: str | None) -> str | None:
        """Make trims skip during a migration. None lifts the hold."""
        from memtend.trim.choices import set_hold

        if reason is None:
            return set_hold(self._host, None)
        return set_hold(self._client.open(may_be_empty=True), reason or "no reason given")

    def controls(self) -> r.Controls:
        """Give the gate's switches, the kill switch and the hold."""
        from memtend.review.panel import read_controls

        return read_controls(self._host)

    def switch(self, control: r.Control, *, on: bool, reason: str = "") -> r.Controls:
        from memtend.review.panel import set_control

        return set_control(self._host, control, on=on, reason=reason)

    def tick(self, first: Mapping[str, Job] = {}) -> r.Ticked:
        """Do the jobs that are due, with the agent's own `first`, and say what is new."""
        from memtend.review.tick import tick
        from memtend.review.upkeep import JOBS

        # The digest is read far from the folder that the tick ran in.
        client = replace(self._client, home=self._host.location, project=self._host.project)
        return tick(self._host, client.now, client.repo, {**first, **JOBS}, client.pasteable)
