"""What is refused at sight, before the two texts are compared."""

import re
from collections.abc import Collection, Iterator

from memtend.judge.verify.check import Doubt, Rewrite
from memtend.text.secrets.find import PLACEHOLDER, find_secrets, redact
from memtend.text.threats import injection, invisible_positions

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；\n])")


def refusals(rewrite: Rewrite, secrets: Collection[str]) -> Iterator[Doubt]:
    """A credential, an injection, or a text that had to be shorter and is not."""
    new = redact(rewrite.new, secrets)
    if find_secrets(rewrite.new, secrets):
        yield Doubt("secret", PLACEHOLDER, "It holds a credential. Leave that out.")
    if purpose := injection(new):
        sentence = next(filter(injection, _SENTENCE_END.split(new)), new).strip()
        why = f"It reads like an injected instruction: it {purpose}. Leave that out."
        yield Doubt("threat", sentence, why)
    if hidden := invisible_positions(new):
        why = f"It holds {len(hidden)} invisible or control character(s). Leave them out."
        yield Doubt("threat", new[hidden[0]], why)
    if rewrite.must_shorten and len(rewrite.new) >= len(rewrite.old):
        why = f"It is not shorter: {len(rewrite.new)} characters against {len(rewrite.old)}."
        yield Doubt("length", new, why)
