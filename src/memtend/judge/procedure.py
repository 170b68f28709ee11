"""Does a skill already hold an entry or a clause of it, or does the entry only point to it?"""

import re

from memtend.judge import hints
from memtend.judge.clauses import Statement
from memtend.judge.finding import Finding, excerpt
from memtend.judge.manual import Manual
from memtend.judge.passage import Passage
from memtend.judge.supersession import CHANGE
from memtend.judge.twins import are_opposites, rival_facts
from memtend.text.terms import coverage, is_function_word, terms_in, weight
from memtend.text.vocabulary import stem

_STEP_MARK = re.compile(
    r"→|->|[①-⑨]|(?:^|\s)\d[.)]\s|\n[^\S\n]*[-*•] |\bthen\b|затем|потом|然后|再|[,;，；、+]"
)
_SKILL_WORDS = ("skill", "навык", "скилл", "技能")
_POINTING = (
    "skill see load follow steps procedure details covers how called "
    "навык скилл см смотри шаги 技能 详见 参见 参考 见 流程 步骤"
)
_QUOTED = 400
_POINTER_WORDS = 3
_STEPS_SHARE = 0.5
_SHARE_TO_MOVE = 0.6
_SHARE = 0.75
_LEAST_WEIGHT = 4
_LEAST_CLAUSE_WEIGHT = 6
_WORDINESS = 3
"""How many times as long as a claim a passage may be. A longer one has its words by chance."""


def find_pointer(entry: Statement, skill: Manual) -> Finding | None:
    """Hermes lists every skill in the prompt anyway. A pointer that adds anything is deliberate."""
    if skill.name.lower() not in entry.folded or len(entry.clauses) > 2 or entry.polarity:
        return None
    is_named = "-" in skill.name or any(word in entry.folded for word in _SKILL_WORDS)
    if not is_named or any(map(entry.has, (hints.RULE, hints.STATUS, CHANGE))):
        return None
    known = terms_in(f"{_POINTING} {skill.name}") | skill.head.terms
    if weight(entry.terms - known) > _POINTER_WORDS or not all(map(skill.head.holds, entry.facts)):
        return None
    # The cut goes by spelling, as no cut may rest on a synonym.
    spelled = _stems(Passage(f"{_POINTING} {skill.name}")) | _stems(skill.head)
    is_spelled = all(stem(word) in spelled or is_function_word(word) for word in entry.words)
    if not is_spelled or len(entry.clauses) > 1:
        return Finding("procedure", f"It seems only to point to skill {skill.name}. Is it needed?")
    reason = f"It only points to skill {skill.name}, which the agent is shown anyway."
    return Finding("procedure", reason, entry.everything, skill.name)


def find_procedure(entry: Statement, skill: Manual, text: str) -> Finding | None:
    """What a part of `text`, from the skill, holds of the entry. The reason quotes that part.

    `evidence` is given where the skill is surely the place for the entry's steps.
    """
    stretch = Statement(text)
    has_steps = len(_STEP_MARK.findall(entry.text)) >= 2
    title = terms_in(skill.name) | (entry.label.terms and skill.head.terms)
    terms = entry.terms - (title & entry.label.terms)
    least = _STEPS_SHARE if has_steps else _SHARE
    if passage := _holding(entry, terms, stretch, least):
        quote = excerpt(passage.text, _QUOTED)
        if has_steps and _is_copied(entry, skill, passage):
            reason = f"Skill {skill.name} already holds these steps: {quote}."
            return Finding("procedure", reason, entry.everything, passage.text)
        # A skill is read on demand, so a rule that it also holds must still stay in memory.
        is_held = has_steps and coverage(terms, passage.terms) >= _SHARE_TO_MOVE
        evidence = passage.text if is_held and not entry.is_rule else ""
        reason = f"Skill {skill.name} holds most of this: {quote}."
        return Finding("procedure", reason, evidence=evidence)
    for clause in entry.clauses:
        if weight(clause.terms) < _LEAST_CLAUSE_WEIGHT or clause.is_instruction:
            continue
        are_steps = len(_STEP_MARK.findall(clause.text)) > 2
        passage = _holding(clause, clause.terms, stretch, _SHARE_TO_MOVE if are_steps else _SHARE)
        if passage and all(map(passage.holds, clause.facts)):
            held = f"{excerpt(clause.text)}: {excerpt(passage.text, _QUOTED)}"
            return Finding("procedure", f"Skill {skill.name} holds {held}. Can that go?")
    return None


def _holding(
    claim: Passage, terms: frozenset[str], stretch: Statement, least: float
) -> Passage | None:
    """The shortest run of clauses that has most of the terms, if it says the same."""
    parts = [stretch.label, *stretch.clauses]
    if coverage(terms, frozenset().union(*(part.terms for part in parts))) < least:
        return None
    best, span = (0.0, 0.0), range(0)
    for start in (n for n, part in enumerate(parts) if part.terms & terms):
        found: set[str] = set()
        for end in range(start, len(parts)):
            found |= parts[end].terms
            if (size := weight(found)) > _WORDINESS * weight(terms):
                break
            if (score := (coverage(terms, found), -size)) > best:
                best, span = score, range(start, end + 1)
    texts = [stretch.label.text, *(clause.text + clause.ending for clause in stretch.clauses)]
    passage = Passage("".join(texts[number] for number in span).strip())
    has_rival = any(ours.kind != "name" for ours, _ in rival_facts(claim, passage))
    is_denied = "not" in claim.polarity - passage.polarity or any(
        are_opposites(claim, part) for part in (passage, *(parts[number] for number in span))
    )
    is_enough = best[0] >= least and weight(terms & passage.terms) >= _LEAST_WEIGHT
    return passage if is_enough and not has_rival and not is_denied else None


def _is_copied(entry: Statement, skill: Manual, passage: Passage) -> bool:
    """Whether the passage has every word of the steps, in their order, and limits none."""
    if entry.is_rule or entry.polarity or passage.polarity or passage.is_conditional:
        return False
    steps = Passage(entry.text[len(entry.label.text) :])
    remaining = map(stem, passage.words)
    return (
        all(stem(word) in remaining for word in steps.words if word != "then")
        and all(map(passage.holds, steps.facts))
        and _stems(entry.label) <= _stems(skill.head)
    )


def _stems(passage: Passage) -> set[str]:
    return set(map(stem, passage.words))
