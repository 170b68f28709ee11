"""Split an entry into the clauses that can be judged, and cut, one at a time."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from memtend.judge import hints
from memtend.judge.passage import Passage

# Code, brackets and quotations are matched first, so that nothing splits inside them.
_PROTECTED = (
    r"```[\s\S]{0,2000}?```|`[^`\n]{0,300}`"
    r"|[(（][^()（）\n]{0,300}[)）]|[\"“«「][^\"”»」\n]{0,200}[\"”»」]"
)
_CLAUSE_END = re.compile(
    rf"{_PROTECTED}|(?P<end>[.!?]\**(?=\s)\s*|[。！？；]\s*|;(?![!-~])\s*|(?<![ -~]);| \| |\n\s*)"
)
_NO_FULL_STOP = re.compile(
    r"(?:\b(?:e\.g|i\.e|etc|vs?|approx|incl|dr|mr|mrs|ms|st|no|т\.е|т\.д|см|г|ул|руб)"
    r"|(?:^|\n|[:;.] )\d\d?|\s)$",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"[^.;,:：。；，`\n]{2,48}?(?:\*\*)?(?::(?:\*\*)?\s+|：\s*|(?<![ -~]):(?![/\d]))"
)
_PHRASE_END = re.compile(r"`[^`\n]{0,300}`|(?P<end>,(?!\d)|[，、()（）]| [-–—] |[—–]| but )")
_TRAILING = " \t\n;；|"


class Clause(Passage):
    def __init__(self, text: str, ending: str) -> None:
        super().__init__(text)
        self.ending = ending
        """The punctuation and space up to the next clause."""

    @cached_property
    def phrases(self) -> list[Passage]:
        """The parts between commas, dashes and brackets."""
        cuts = [match.span() for match in _PHRASE_END.finditer(self.text) if match["end"]]
        starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), None]
        parts = (self.text[start:end].strip() for start, end in zip(starts, ends, strict=True))
        return [Passage(part) for part in parts if part]

    @property
    def leans_back(self) -> bool:
        """Whether it needs the clause before it to make sense."""
        return bool(self.has(hints.ANAPHORA))


class Statement(Passage):
    """An entry, read as an optional `Topic:` label and its clauses."""

    @cached_property
    def label(self) -> Passage:
        match = _LABEL.match(self.text)
        is_label = (
            match and match.end() < len(self.text) and match[0].count("(") == match[0].count(")")
        )
        return Passage(match[0] if match and is_label else "")

    @cached_property
    def clauses(self) -> list[Clause]:
        return list(split_clauses(self.text[len(self.label.text) :]))

    @property
    def everything(self) -> frozenset[int]:
        return frozenset(range(len(self.clauses)))

    def without(self, cut: Collection[int]) -> str:
        """The text with those clauses left out, and otherwise unchanged."""
        kept = [number for number in range(len(self.clauses)) if number not in cut]
        if not kept or len(kept) == len(self.clauses):
            return self.text if kept else ""
        text = self.label.text
        for number, following in zip(kept, [*kept[1:], len(self.clauses)], strict=True):
            # A semicolon before a cut gives way to the full stop that ended the cut.
            ending = self.clauses[number].ending
            if ending.strip() in (";", "；", "|"):
                ending = self.clauses[following - 1].ending
            text += self.clauses[number].text + ending
        return text.rstrip(_TRAILING)

    def quote(self, numbers: Collection[int]) -> str:
        return "; ".join(self.clauses[number].text for number in sorted(numbers))

    def window(self, numbers: Collection[int]) -> Passage:
        """Those clauses under the label, which gives them their topic."""
        return Passage(self.label.text + self.quote(numbers))


def split_clauses(text: str) -> Iterator[Clause]:
    start = 0
    for match in _CLAUSE_END.finditer(text):
        ending = match["end"]
        if not ending or match.start() == start:
            continue
        tail = text[max(start, match.start() - 8) : match.start()]
        if ending[0] == "." and "\n" not in ending and _NO_FULL_STOP.search(tail):
            continue
        yield Clause(text[start : match.start()], ending)
        start = match.end()
    if rest := text[start:]:
        body = rest.rstrip(".") or rest
        yield Clause(body, rest[len(body) :])
