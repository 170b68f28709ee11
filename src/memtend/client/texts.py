"""Judge texts that are given, with no need of a host, and fetch the local models that help."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from memtend.client import Area
from memtend.core.records import Record
from memtend.judge.choice import open_judge
from memtend.judge.finding import Comparison, excerpt
from memtend.judge.pairs import read_pairs
from memtend.judge.relation import RULES

if TYPE_CHECKING:
    from memtend.judge.verify.check import Check
    from memtend.models.local.fetch import Fetch

__all__ = ["RULES", "excerpt", "read_pairs"]


class Compared(Record, frozen=True):
    judge: str
    results: list[Comparison]
    warnings: list[str]


class Verified(Record, frozen=True):
    results: list[Check]
    warnings: list[str]


class TextsArea(Area):
    def compare(self, pairs: Sequence[tuple[str, str]]) -> Compared:
        """Say of each pair whether the two are the same, conflict or are distinct."""
        judge, redactor = open_judge(), self._client.redactor()
        results = [
            _without_secrets(result, first, redactor.text(first))
            for result, (first, _) in zip(judge.compare_all(pairs), pairs, strict=True)
        ]
        return Compared(judge.name, results, [judge.warning] if judge.warning else [])

    def verify(self, pairs: Sequence[tuple[str, str]], model: str | None = None) -> Verified:
        """Check that each rewrite keeps the meaning of its original. A `model` gives an opinion."""
        from memtend.hosts.agent_model import open_text_model
        from memtend.hosts.find import locate_if_any
        from memtend.hosts.secrets import secrets_of
        from memtend.judge.verify.check import Rewrite
        from memtend.judge.verify.verifier import Verifier
        from memtend.models.chat import Reply

        # A mistyped home must not send a text to a model with its secrets in it.
        host = (
            self._host
            if self._client.home
            else locate_if_any(None, self._client.agent, self._client.project)
        )
        judge, chat = open_judge(), None
        if model is not None:  # the fake model has no opinion, which shows how a failing one does
            chat = open_text_model(model, lambda *_: Reply('{"pairs": []}'), lambda: self._host)
        verifier = Verifier(judge, secrets_of(host), chat)
        checks = list(verifier.check_all([Rewrite(*pair) for pair in pairs]))
        return Verified(checks, [*verifier.warnings, *filter(None, [judge.warning])])

    def fetch_models(
        self,
        sources: Mapping[str, str | None] = {},
        folder: str | None = None,
        *,
        force: bool = False,
        progress: Callable[[str], None] = lambda step: None,
    ) -> Fetch:
        """Get the local models: each from its role's source, or else from under the `folder`."""
        from memtend.models.local.fetch import fetch
        from memtend.models.local.installed import ROLES

        chosen = {}
        for role in ROLES:
            if (source := sources.get(role)) is not None:
                chosen[role] = source
            elif folder is not None:
                # Absolute, so that a mistyped folder is never taken for a name on the hub.
                chosen[role] = os.path.abspath(os.path.expanduser(os.path.join(folder, role)))
        return fetch(chosen, force=force, progress=progress)


def _without_secrets(result: Comparison, text: str, safe: str) -> Comparison:
    """Hide a credential among the lost facts. It is a hard fact too, but not one to print."""
    if not result.lost or safe == text:
        return result
    lost = (fact if fact.lower() in safe.lower() else "[redacted]" for fact in result.lost)
    return replace(result, lost=tuple(dict.fromkeys(lost)))
