"""Look up whether some texts hold a sentence, a literal or a code block, or something like it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from memtend.judge.candidates import TermIndex
from memtend.judge.skills.passages import (
    Passage,
    literals_in,
    sentences_in,
    squeezed,
    wording_of,
)
from memtend.text.terms import coverage, terms_in

_GOES_ON = re.compile(r"[\w/-]|[.:]\w", re.ASCII)
_GOES_BEFORE = re.compile(r"[\w/.~-]", re.ASCII)
_HOLDERS_READ = 2000
_CANDIDATES = 8
_MOST_JOINED = 3
_WORTH_JOINING = 0.2
"""The share of a sentence's terms that a further sentence must bring."""


class Contents:
    """The passages of one or more texts."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = list(passages)
        self._prose = [p for p in self.passages if p.kind != "code"]
        self._blocks = [p.text.split("\n") for p in self.passages if p.kind == "code"]
        self._text = squeezed("\n".join(passage.text for passage in self.passages))
        self._literals = {text for passage in self._prose for text in literals_in(passage.text)}
        self._blocks_by_line: defaultdict[str, list[int]] = defaultdict(list)
        for at, lines in enumerate(self._blocks):
            for line in set(map(squeezed, lines)):
                self._blocks_by_line[line].append(at)
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for at, passage in enumerate(self.passages):
            cuts = [passage.text.split("\n")] if passage.kind == "code" else _cuts(passage.text)
            for wording in {wording_of(sentence) for cut in cuts for sentence in cut}:
                self._places[wording].append(at)

    def places_of(self, sentence: str) -> list[int]:
        """Give the positions of the passages that have this sentence, whole.

        Part of one will not do: "File before March" stands inside "Never file before March".
        """
        return self._places.get(wording_of(sentence), [])

    def copies_of(self, passage: Passage) -> list[Passage]:
        """Give the passages that have its first sentence, or its first line of code."""
        parts = passage.text.split("\n") if passage.kind == "code" else sentences_in(passage.text)
        return [self.passages[at] for first in parts[:1] for at in self.places_of(first)]

    def missing_sentences(self, prose: str) -> list[str]:
        missing = ([s for s in cut if not self.places_of(s)] for cut in _cuts(prose))
        return min(missing, key=lambda sentences: sum(map(len, sentences)))

    def has_literal(self, literal: str) -> bool:
        """Tell whether it stands there letter for letter, and not as part of a longer word."""
        if literal in self._literals:
            return True
        start = self._text.find(literal)
        while start >= 0:
            is_a_tail = start and _GOES_BEFORE.match(self._text, start - 1)
            if not (is_a_tail or _GOES_ON.match(self._text, start + len(literal))):
                return True
            start = self._text.find(literal, start + 1)
        return False

    def missing_lines(self, code: str) -> list[str]:
        return [
            line
            for line in code.split("\n")
            if squeezed(line) not in self._blocks_by_line and squeezed(line) not in self._literals
        ]

    def has_block(self, code: str) -> bool:
        """Tell whether one block has all these lines, in their order and as they are indented."""
        lines = code.split("\n")
        if len(lines) == 1:
            return not self.missing_lines(code)
        holders = min((self._blocks_by_line.get(squeezed(line), []) for line in lines), key=len)
        return any(_stand_in_order(lines, self._blocks[at]) for at in holders)

    def closest(self, sentence: str, most: int = _MOST_JOINED) -> tuple[list[str], float]:
        """Find the few sentences that together say most of one, and the share of it they say."""
        wanted = terms_in(sentence)
        sentences, terms, index = self._sentences
        candidates = [at for at, _ in index.search(sorted(wanted))[:_CANDIDATES]]
        chosen: list[int] = []
        said: set[str] = set()
        while candidates and len(chosen) < most:
            left = wanted - said
            best = max(candidates, key=lambda at: (len(left & terms[at]), -len(terms[at])))
            if coverage(wanted, left & terms[best]) < _WORTH_JOINING:
                break
            chosen.append(best)
            said |= terms[best]
        return [sentences[at] for at in sorted(chosen)], coverage(wanted, said)

    def has_a_term_of(self, text: str) -> bool:
        terms = terms_in(text)
        return not terms or any(not terms.isdisjoint(own) for own in self._sentences[1])

    def around(self, quote: str) -> list[str]:
        """Give the whole sentences that a quotation is taken from, or none if it is not there."""
        found = []
        for piece in filter(None, map(wording_of, sentences_in(quote))):
            holders = (text for wording, text in self._by_wording.items() if piece in wording)
            if (holder := self._by_wording.get(piece) or next(holders, None)) is None:
                return []
            found.append(holder)
        return list(dict.fromkeys(found))

    @cached_property
    def _by_wording(self) -> dict[str, str]:
        prose = (sentence for passage in self._prose for sentence in sentences_in(passage.text))
        code = (line for lines in self._blocks for line in lines)
        return {wording_of(text): text for text in (*prose, *code)}

    @cached_property
    def _sentences(self) -> tuple[list[str], list[set[str]], TermIndex[str]]:
        sentences = list(self._by_wording.values())
        terms = list(map(terms_in, sentences))
        return sentences, terms, TermIndex(terms, budget=_HOLDERS_READ)


def _cuts(prose: str) -> list[list[str]]:
    """Cut prose into sentences in two ways, as a line end may be a wrap or may end a thought."""
    if "\n" not in prose:
        return [sentences_in(prose)]
    return [sentences_in(prose), [s for line in prose.split("\n") for s in sentences_in(line)]]


def _stand_in_order(lines: list[str], block: list[str]) -> bool:
    rest = iter(block)
    return all(line in rest for line in lines)
