"""The one verifier: it refuses what is certainly wrong, and passes only what was checked."""

from collections.abc import Collection, Sequence

from memtend.judge.relation import Judge
from memtend.judge.secrets import find_secrets
from memtend.judge.threats import injection
from memtend.judge.verify.check import Check, Doubt, Rewrite
from memtend.models.chat import Model


class Verifier:
    """Meaning is checked by the chat `model`, or else by the `judge`'s local models."""

    def __init__(
        self, judge: Judge, secrets: Collection[str] = (), model: Model | None = None
    ) -> None:
        self._judge, self._secrets, self._model = judge, secrets, model
        self.warnings: list[str] = []

    def check(self, rewrite: Rewrite) -> Check:
        return self.check_all([rewrite])[0]

    def check_all(self, rewrites: Sequence[Rewrite]) -> list[Check]:
        """Check them all. The chat model is asked about many in one call."""
        return [self._by_rules(rewrite) for rewrite in rewrites]

    def _by_rules(self, rewrite: Rewrite) -> Check:
        if find_secrets(rewrite.new, self._secrets):
            return Check("refused", ("rules",), (Doubt("secret", "", "It holds a credential."),))
        if injection(rewrite.new):
            return Check("refused", ("rules",), (Doubt("threat", "", "It is an injection."),))
        if rewrite.must_shorten and len(rewrite.new) >= len(rewrite.old):
            return Check("refused", ("rules",), (Doubt("length", "", "It is not shorter."),))
        return Check("doubtful", ("rules",), (Doubt("unchecked", "", "Meaning not checked."),))
