"""Tell whether the owner has since taken back what a note says, or approved a later version."""

import re

from memtend.hosts.host import Host
from memtend.store.approved_notes import ApprovedNote
from memtend.store.note_index import later_than
from memtend.text.search.relevance import key_terms
from memtend.text.search.terms import split_words

_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。！？；]")
_LEAST_SHARED = 0.5
_JUDGED_CHARS = 2000
_AGREEING = ("same", "older_says_more", "newer_says_more")


def is_outdated(host: Host, note: ApprovedNote) -> bool:
    later = later_than(host, note)
    if any(_takes_back(note.text, gone.text, gone.successor) for gone in later.removed):
        return True
    # An edit may be younger than anything that came after the note was filed.
    return not note.is_edited and any(_outdates(text, note.text) for text in later.stated)


def _takes_back(note: str, entry: str, successor: str) -> bool:
    """Whether the note says what the entry did, and what took the entry's place does not."""
    shorter = min(note, entry, key=len)
    return _agree(note, entry) and not (successor and _says(successor, shorter))


def _agree(note: str, entry: str) -> bool:
    return _quotes(note, entry) or _quotes(entry, note) or _kinship(note, entry) in _AGREEING


def _says(full: str, part: str) -> bool:
    return _quotes(full, part) or _kinship(part, full) in ("same", "newer_says_more")


def _quotes(full: str, part: str) -> bool:
    """Whether `part` is one or more whole sentences of `full`, but for case and punctuation."""
    ours, theirs = _sentences(part), _sentences(full)
    return bool(ours) and ours <= theirs


def _sentences(text: str) -> set[tuple[str, ...]]:
    return {tuple(split_words(part)) for part in _SENTENCE_END.split(text)} - {()}


def _outdates(newer: str, note: str) -> bool:
    """Whether it is a proven rival, or a likely one that says itself that things have changed."""
    kinship = _kinship(note, newer)
    if kinship != "likely_rival":
        return kinship == "rival"
    from memtend.judge import hints
    from memtend.judge.passage import Statement

    old, new = Statement(note), Statement(newer)
    return bool(new.has(hints.CHANGE)) and len(old.clauses) <= len(new.clauses)


def _kinship(older: str, newer: str) -> str:
    """Ask the rules, which are slow to load, only about texts that have much in common."""
    ours, theirs = set(key_terms(older)), set(key_terms(newer))
    is_close = len(ours & theirs) >= _LEAST_SHARED * min(len(ours), len(theirs))
    if not is_close or max(len(older), len(newer)) > _JUDGED_CHARS:
        return "distinct"
    from memtend.judge.kinship import kinship
    from memtend.judge.passage import Statement
    from memtend.judge.relation import Judge

    return kinship(Statement(older), Statement(newer), Judge())
