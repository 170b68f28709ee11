"""Tell whether a heading or a lead binds what stands under it, as "Never" and "If it fails:" do."""

import re
from functools import lru_cache

from memtend.judge.skills.cues import phrases
from memtend.text.terms import coverage, terms_in, tokens_of

_PROHIBITIONS = frozenset({"not", "forbidden"})
_CONDITIONS = frozenset({"only", "if", "unless", "except", "when"})
_SAME_SUBJECT = 0.7


def label_of(title: str) -> str:
    return re.sub(r"[\W_]+", " ", title).strip().lower()


def is_stock(title: str) -> bool:
    """Tell whether a heading says nothing by itself, as "Steps" and "Pitfalls" do not."""
    return label_of(title) in phrases("notes") or label_of(title) in phrases("stock")


def forbids(text: str) -> bool:
    return not _PROHIBITIONS.isdisjoint(_marks(text))


def has_a_condition(text: str) -> bool:
    return not _CONDITIONS.isdisjoint(_marks(text))


def binds(text: str) -> bool:
    return bool(_marks(text))


def binds_alike(one: str, other: str) -> bool:
    """Tell whether `other` sets the condition or the prohibition that `one` does."""
    subject = terms_in(one)
    is_of_the_subject = not subject or coverage(subject, terms_in(other)) >= _SAME_SUBJECT
    return binds(other) and forbids(one) == forbids(other) and is_of_the_subject


@lru_cache(maxsize=4096)
def _marks(text: str) -> frozenset[str]:
    marks = {token.key for token in tokens_of(text) if token.kind == "mark"}
    return frozenset() if is_stock(text) else (_PROHIBITIONS | _CONDITIONS) & marks
