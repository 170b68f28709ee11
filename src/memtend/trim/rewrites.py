"""The checks on new wording for an entry."""

from pathlib import Path

from memtend.judge.clauses import Statement
from memtend.judge.compare import lost_facts, lost_polarity, reverses
from memtend.judge.meaning import coverage
from memtend.judge.secrets import PLACEHOLDER, find_secrets
from memtend.judge.threats import injection, invisible_positions
from memtend.profile.memory_file import entry_problem, parse_memory

_SAME_SUBJECT = 0.6
_SAME_CLAUSE = 0.5
_TELLING_TERMS = 3


def unsafe_text(text: str, known_secrets: frozenset[str]) -> str | None:
    """Why nobody, not even the owner, should put this text into memory."""
    if PLACEHOLDER in text:
        return f"it holds the placeholder {PLACEHOLDER}"
    if find_secrets(text, known_secrets):
        return "it holds a credential"
    if invisible_positions(text):
        return "it holds invisible or control characters"
    if parse_memory(text.encode(errors="replace").replace(b"\0", b""), Path()).title:
        return "its first line would be read as the file's title"
    return entry_problem(text)


def unfaithful(original: Statement, text: str, declared: list[str]) -> str | None:
    """Why a model's rewrite is no TRIM. `declared` are the facts that it admits to dropping."""
    new = Statement(text)
    if len(text) >= len(original.text):
        return "it is not shorter"
    if injection(text):
        return "it reads like an injected instruction"
    if invented := [fact.text for fact in new.facts if not original.holds(fact)]:
        return f"it invents {', '.join(invented)}"
    if changed := lost_polarity(original, new) or sorted(new.polarity - original.polarity):
        return f"it drops or adds the word {', '.join(changed)}"
    if reverses(original, new):
        return "it moves a negation or swaps two things"
    admitted = Statement(", ".join(["dropped", *declared]))
    silent = set(lost_facts(original, new)) & set(lost_facts(original, admitted))
    if silent:
        return f"it drops {', '.join(sorted(silent))} without listing that under dropped"
    rules = [clause for clause in original.clauses if clause.is_rule]
    if any(coverage(rule.terms, new.terms) < _SAME_SUBJECT for rule in rules):
        return "it loses a standing rule"
    if coverage(new.terms, original.terms) < _SAME_SUBJECT:
        return "it says something else"
    for clause in (clause for clause in new.clauses if len(clause.terms) >= _TELLING_TERMS):
        if coverage(clause.terms, original.terms) < _SAME_CLAUSE:
            return f"it adds something of its own: {clause.text}"
    return None
