"""A unified diff that is safe to show."""

import difflib
from collections.abc import Collection

from memtend.judge.secrets import redact


def redacted_diff(before: str, after: str, name: str, known: Collection[str] = ()) -> str:
    old, new = (redact(text, known).split("\n") if text else [] for text in (before, after))
    return "\n".join(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))
