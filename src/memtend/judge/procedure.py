"""Does a skill already hold an entry's steps, or does the entry only point to it?"""

import re

from memtend.judge import hints, lexicon
from memtend.judge.clauses import Statement
from memtend.judge.compare import rival_facts
from memtend.judge.finding import Finding
from memtend.judge.manual import Manual
from memtend.judge.meaning import coverage, terms_in, weight
from memtend.judge.passage import Passage

_STEP_MARK = re.compile(
    r"→|->|[①-⑨]|(?:^|\s)\d[.)]\s|\n[^\S\n]*[-*•] |\bthen\b|затем|потом|然后|再|[,;，；、+]"
)
_POINTER_TERMS = terms_in(" ".join(lexicon.POINTER))
_VALUES = ("url", "host", "path", "version", "time")
_LIKELY_SHARE = 0.45
_CLOSE_SHARE = 0.55
_CLAUSE_SHARE = 0.65
_SURE_SHARE = 0.8
_LEAST_WEIGHT = 4


def find_pointer(entry: Statement, skill: Manual) -> Finding | None:
    """Hermes lists every skill in the prompt anyway. A pointer that adds anything is deliberate."""
    if skill.name.lower() not in entry.folded or entry.has(hints.RULE) or entry.polarity:
        return None
    if entry.has(hints.STATUS) or entry.has(lexicon.CHANGE):
        return None
    if (
        "-" not in skill.name
        and not {"skill", "навык", "скилл"} & set(entry.words)
        and "技能" not in entry.text
    ):
        return None
    own = entry.terms - _POINTER_TERMS - terms_in(skill.name)
    extra = weight(own - skill.head.terms)
    if extra > 3 or len(entry.clauses) > 2 or not all(map(skill.head.holds, entry.facts)):
        return None
    if extra or len(entry.clauses) > 1 or "first" in entry.terms:
        return Finding("procedure", f"It seems only to point to skill {skill.name}. Is it needed?")
    reason = f"It only points to skill {skill.name}, which the agent is shown anyway."
    return Finding("procedure", reason, entry.everything, skill.name)


def _in_same_order(entry: Statement, window: Passage) -> bool:
    """Each step is placed by those of its words that the skill uses only once."""
    once = {term: at for at, term in enumerate(window.sequence) if window.sequence.count(term) == 1}
    steps = (terms_in(step) for step in _STEP_MARK.split(entry.text[len(entry.label.text) :]))
    places = [
        max(once[term] for term in terms & once.keys()) for terms in steps if terms & once.keys()
    ]
    return places == sorted(places)


def find_procedure(entry: Statement, skill: Manual, window: Passage) -> Finding | None:
    """`evidence` is given where the skill is surely the place for these steps."""
    held = (
        window.terms
        | terms_in(skill.name)
        | (entry.label.terms and skill.head.terms & entry.label.terms)
    )
    share = coverage(entry.terms, held)
    has_steps = len(_STEP_MARK.findall(entry.text)) >= 2
    is_alike = any(
        coverage(part.terms, held) >= least and weight(part.terms & held) >= _LEAST_WEIGHT
        for part, least in [
            (entry, _LIKELY_SHARE if has_steps else _CLOSE_SHARE),
            *((clause, _CLAUSE_SHARE) for clause in entry.clauses),
        ]
    )
    # An entry that names the skill and says more is a deliberate addition to it.
    if not is_alike or (skill.name.lower() in entry.folded and share < _CLOSE_SHARE):
        return None
    rivals = [ours for ours, _ in rival_facts(entry, window) if ours.kind in _VALUES]
    if not has_steps or share < _CLOSE_SHARE or rivals:
        return Finding("procedure", f"Skill {skill.name} seems to hold some of this. Can it go?")
    phrases = [phrase for clause in entry.clauses for phrase in clause.phrases if phrase.terms]
    is_whole = share >= _SURE_SHARE and all(coverage(p.terms, held) >= 0.5 for p in phrases)
    has_facts = all(
        window.holds(fact) or (fact in entry.label.facts and skill.head.holds(fact))
        for fact in entry.facts
    )
    # A skill is read on demand, so a rule that it also holds must still stay in memory.
    if (
        is_whole
        and has_facts
        and _in_same_order(entry, window)
        and not entry.is_rule
        and not entry.polarity
    ):
        reason = f"Skill {skill.name} already holds these steps."
        return Finding("procedure", reason, entry.everything, window.text)
    return Finding("procedure", f"Skill {skill.name} holds most of this.", evidence=window.text)
