"""Find the descriptions whose point comes after the host has cut them."""

from collections import defaultdict
from collections.abc import Mapping

from memtend.core.patterns import lazy_pattern
from memtend.judge.finding import excerpt
from memtend.judge.skills.cues import cue

_WORD = lazy_pattern(r"[a-z\d]{3,}")
_NAME = lazy_pattern(r"[a-z\d]++(?:[-_][a-z\d]++)++")
_CLAUSE_END = lazy_pattern(r"\. |。")
_ELLIPSIS = len("...")
_ROOT = 4
_ROOMY = 500
"""With this many characters, a description that is cut has no excuse."""


class Descriptions:
    """A library's descriptions by name, of which the agent sees `chars` characters each."""

    def __init__(self, descriptions: Mapping[str, str], chars: int | None) -> None:
        self._names, self._chars = descriptions.keys(), chars
        self._by_start = defaultdict(list)
        for name, description in descriptions.items():
            if start := self._start(description):
                self._by_start[start].append((name, description))

    def fault(self, name: str, description: str) -> str | None:
        """Say what the cut hides, if the agent needs that to choose the skill."""
        if not (start := self._start(description)):
            return None
        if self._chars and self._chars >= _ROOMY:
            size = (
                f"{len(description):,} characters, of which the agent sees {self._chars:,} at most"
            )
            return f"Its description has {size}. Move the rest into the body."
        if not (point := self._hidden_point(name, description, start)):
            return None
        seen = f"The agent sees only {excerpt(start, len(start))} of its description"
        return f"{seen}, and not {point}. Put that first."

    def _start(self, description: str) -> str:
        """Give what is left of a description that is cut."""
        is_cut = self._chars is not None and len(description) > self._chars
        return description[: (self._chars or 0) - _ELLIPSIS] if is_cut else ""

    def _hidden_point(self, name: str, description: str, start: str) -> str | None:
        for other, theirs in self._by_start.get(start, ()):
            if other != name and theirs != description:
                return f"what tells it from {other}, which begins alike"
        seen, whole = start.lower(), description.lower()
        for clause in _CLAUSE_END.split(whole):
            named = (word for word in _NAME.findall(clause) if word in self._names)
            siblings = [word for word in named if word != name and word not in seen]
            if siblings and cue("redirect").search(clause):
                return f"how it differs from {siblings[0]}"
        if cue("contrast").search(whole) and not cue("contrast").search(seen):
            return "what it is not for"
        # Most starts name the job, and then the rest only adds detail.
        roots = [word[:_ROOT] for word in _WORD.findall(name.lower())]
        is_a_preamble = seen.isascii() and not any(root in seen for root in roots)
        if is_a_preamble and cue("when").search(whole) and not cue("when").search(seen):
            return "when to use it"
        return None
