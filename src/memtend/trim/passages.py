"""Pick the few passages of skills and notes that bear on some entries."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from memtend.core import limits
from memtend.hosts.notes import Reference
from memtend.search.terms import index_terms, telling_words
from memtend.text.secrets.find import PLACEHOLDER
from memtend.text.threats import injection
from memtend.trim.snapshot import Entry, Snapshot

_PASSAGE_CHARS = 600
_LEAST_SHARE = 0.25
_PER_ENTRY = 2


class Passages:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._passages = [(d, text) for d in snapshot.references for text in _split(d.text)]
        wanted = {term for entry in snapshot.entries for term in _terms(entry)}
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, (_, text) in enumerate(self._passages):
            for term in wanted.intersection(index_terms(text)):
                self._places[term].append(place)

    def bearing_on(self, entries: Sequence[Entry]) -> dict[Reference, str]:
        """Give the closest passages, within a fixed size however many skills there are."""
        matches = sorted((match for entry in entries for match in self._best(entry)), reverse=True)
        chosen, room = [], limits.TRIM_PASSAGE_CHARS
        redacted: dict[Reference, str] = {}
        for place in dict.fromkeys(place for _, place in matches):
            document, text = self._passages[place]
            if len(text) > room:
                continue
            # Redacted whole, as a credential may span passages, or be labelled in another.
            if document not in redacted:
                redacted[document] = self._snapshot.redact(document.text)
            if text in redacted[document] and PLACEHOLDER not in text and not injection(text):
                chosen.append(place)
                room -= len(text)
        texts: defaultdict[Reference, list[str]] = defaultdict(list)
        for document, text in (self._passages[place] for place in sorted(chosen)):
            texts[document].append(text)
        return {document: "\n\n".join(own) for document, own in texts.items()}

    def _best(self, entry: Entry) -> list[tuple[float, int]]:
        """Score passages by the share of the entry's words that they have. Rare ones weigh more."""
        weights = {
            term: math.log(1 + len(self._passages) / max(1, len(self._places[term])))
            for term in sorted(_terms(entry))
        }
        scores: defaultdict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for place in self._places[term]:
                scores[place] += weight
        whole = sum(weights.values())
        best = heapq.nlargest(_PER_ENTRY, ((score / whole, at) for at, score in scores.items()))
        return [(share, place) for share, place in best if share >= _LEAST_SHARE]


def _terms(entry: Entry) -> set[str]:
    return set(index_terms(telling_words(entry.body.text)))


def _split(text: str) -> Iterator[str]:
    """Give paragraphs, or the lines of a long one. A cut inside a line could change its sense."""
    for paragraph in text.split("\n\n"):
        pieces = [paragraph] if len(paragraph) <= _PASSAGE_CHARS else paragraph.split("\n")
        yield from (p.strip() for p in pieces if p.strip() and len(p) <= _PASSAGE_CHARS)
