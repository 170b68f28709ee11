"""Proof that an entry, or a clause of it, stands word for word in another.

The same words are not enough: "Port 80" means one thing after "The shop is in Rome" and another
after "The blog is in Oslo". Both copies must stand where no context can change their sense.
"""

from collections.abc import Collection
from functools import lru_cache

from memtend.judge.clauses import Clause, Statement
from memtend.judge.passage import Passage
from memtend.search.terms import fold
from memtend.text.terms import weight
from memtend.text.tokens import case_sensitive, tokenize
from memtend.text.vocabulary import CONDITIONS, SCOPES

Wording = tuple[str, ...]

_PUNCTUATION = frozenset(".!;。\n,、—–-()•:")
_CONTINUES = CONDITIONS | {"but", "and", "or", "then", "only"}
_WITH_OWN_SUBJECT = 3
_SELF_CONTAINED = 8


@lru_cache(maxsize=4096)
def wording(text: str) -> Wording:
    """Every word and sign as it is spelled, without spacing, punctuation and plain words' case."""
    found = []
    tokens = tokenize(text)[0]
    values = case_sensitive(tokens)
    for at, token in enumerate(tokens):
        if token.text not in _PUNCTUATION:
            is_plain = token.kind == "mark" or not any(map(str.isupper, token.text[1:]))
            found.append(fold(token.text) if is_plain and token.text not in values else token.text)
        elif 0 < at < len(tokens) - 1 and tokens[at - 1].key == "not":
            found.append(",")  # No, deploy it.
    return tuple(found)


def copied_clauses(entry: Statement, twin: Statement, gone: Collection[int]) -> dict[int, int]:
    """Each clause of `entry` that can go, with its copy in `twin`. Those in `gone` are no copy."""
    ours, theirs = _wordings(entry), _wordings(twin)
    copies = {
        here: there
        for here, words in enumerate(ours)
        for there in reversed(range(len(theirs)))
        if words and words == theirs[there] and there not in gone
    }
    start = copies.get(0, 0)
    if ours and theirs[start : start + len(ours)] == ours:
        run = range(start, start + len(ours))
        # A rule can be narrowed by any sentence before it. A fact only gains a subject.
        is_free = _opens(twin, start) or (
            _is_unscoped(twin, start)
            and not entry.is_instruction
            and weight(entry.terms) >= _WITH_OWN_SUBJECT
        )
        if is_free and _is_complete(twin, run[-1]) and set(run).isdisjoint(gone):
            return dict(enumerate(run))
    return {
        here: there
        for here, there in copies.items()
        if _can_leave(entry, here)
        and _is_complete(twin, there)
        and (ours[:here] == theirs[:there] or _needs_no_context(entry, here, twin, there))
    }


def _wordings(statement: Statement) -> list[Wording]:
    """Of its clauses. The label counts as a part of the first."""
    texts = [clause.text for clause in statement.clauses]
    return [wording(text if n else statement.label.text + text) for n, text in enumerate(texts)]


def _needs_no_context(entry: Statement, here: int, twin: Statement, there: int) -> bool:
    clause = entry.clauses[here]
    is_general = _opens(twin, there) or (
        _is_unscoped(twin, there) and weight(clause.terms) >= _SELF_CONTAINED
    )
    is_free = _opens(entry, here) or _is_unscoped(entry, here)
    return is_general and is_free and weight(clause.terms) >= _WITH_OWN_SUBJECT


def _opens(statement: Statement, number: int) -> bool:
    """Whether the clause opens the entry, or a paragraph that stands under no heading."""
    if not number:
        return True
    earlier = statement.clauses[:number]
    has_heading = statement.label.text.endswith("\n") or any(map(_is_heading, earlier))
    return earlier[-1].ending.count("\n") > 1 and not has_heading


def _is_unscoped(statement: Statement, number: int) -> bool:
    """Whether nothing before the clause says where or when it holds."""
    earlier = statement.clauses[:number]
    return not (statement.label.text or _continues(statement.clauses[number])) and not any(
        _is_heading(clause) or ":" in clause.ending or _sets_scope(clause) for clause in earlier
    )


def _sets_scope(clause: Passage) -> bool:
    has_label = any(token.text == ":" for token in clause.tokens)
    return has_label or clause.is_conditional or not SCOPES.isdisjoint(clause.terms)


def _is_heading(clause: Clause) -> bool:
    return clause.text.startswith(("#", "[")) or clause.text.rstrip().endswith((":", "：", "**"))


def _is_complete(statement: Statement, number: int) -> bool:
    """Whether the next clause neither limits this one nor needs it."""
    return not any(map(_continues, statement.clauses[number + 1 : number + 2]))


def _continues(clause: Clause) -> bool:
    """A clause that refers back, opens with a conjunction, or is a fragment: "Not on Fridays"."""
    opening = [token for token in clause.tokens[:3] if token.key != "not"][:1]
    return clause.leans_back or any(t.key in _CONTINUES or t.kind == "link" for t in opening)


def _can_leave(entry: Statement, number: int) -> bool:
    """Whether the entry makes sense without the clause. The first one sets its topic."""
    clause = entry.clauses[number]
    is_step = clause.text.lstrip()[:1] in "-*•" or clause.text[:1].isdigit()
    opens_more = _opens(entry, number) and number + 1 < len(entry.clauses)
    is_linked = _continues(clause) or not _is_complete(entry, number)
    return bool(number) and not (is_step or is_linked or opens_more)
