"""Does a skill already hold an entry's steps, or does the entry only point to it?"""

import re
import string
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from memtend.judge import lexicon
from memtend.judge.clauses import Statement
from memtend.judge.compare import rival_facts
from memtend.judge.finding import Finding
from memtend.judge.meaning import coverage, terms_in, weight
from memtend.judge.passage import Passage
from memtend.search.terms import is_unspaced

_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_STEP_MARK = re.compile(
    r"→|->|[①-⑨]|(?:^|\s)\d[.)]\s|\n\s*[-*•] |\bthen\b|затем|потом|然后|再|[,;，；、+]"
)
_POINTER_TERMS = terms_in(" ".join(lexicon.POINTER))
_PREFIX = 4
_HEAD_CHARS = 600
_WINDOW_CHARS = 700
_VALUES = ("url", "host", "path", "version", "time")
_LIKELY_SHARE = 0.45
_CLOSE_SHARE = 0.55
_CLAUSE_SHARE = 0.65
_SURE_SHARE = 0.8
_LEAST_WEIGHT = 4


class Manual:
    """A skill or a note. A profile has megabytes of them, so most are only ever skimmed."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.lowered = text.lower()

    @cached_property
    def lines(self) -> list[str]:
        return [line for line in self.text.split("\n") if line.strip()]

    @cached_property
    def head(self) -> Passage:
        return Passage(self.text[:_HEAD_CHARS])

    @cached_property
    def _prefixes(self) -> set[bytes]:
        return {
            word[:_PREFIX] for word in set(self.lowered.encode().translate(_PUNCTUATION).split())
        }

    @cached_property
    def _lowered_lines(self) -> list[str]:
        return [line.lower() for line in self.lines]

    def skim(self, keys: list[str]) -> float:
        """The share of `skim_keys` that occur anywhere in the text."""
        found = sum(
            key.encode() in self._prefixes if key.isascii() else key in self.lowered for key in keys
        )
        return found / len(keys) if keys else 0

    def lines_with(self, values: Collection[str]) -> list[str]:
        present = [value for value in values if value in self.lowered]
        pairs = zip(self.lines, self._lowered_lines, strict=True) if present else ()
        return [
            line[:_WINDOW_CHARS] for line, lowered in pairs if any(v in lowered for v in present)
        ]

    def closest(self, claim: Passage) -> Passage:
        """The few lines most like the claim. A long skill has every word of it somewhere."""
        keys = skim_keys(claim)
        hits = [[key for key in keys if key in line] for line in self._lowered_lines]
        size = max(_WINDOW_CHARS, 3 * len(claim.text))
        inside: Counter[str] = Counter()
        best, span, start, chars = 0, (0, 0), 0, 0
        for end, line in enumerate(self.lines):
            inside.update(hits[end])
            chars += len(line)
            while start < end and (chars > size or not hits[start]):
                chars -= len(self.lines[start])
                inside -= Counter(hits[start])
                start += 1
            if len(inside) > best:
                best, span = len(inside), (start, end + 1)
        return Passage("\n".join(self.lines[slice(*span)]))


def skim_keys(claim: Passage) -> list[str]:
    words = {
        word[:_PREFIX] for word in claim.words if not is_unspaced(word) and word not in lexicon.STOP
    }
    return sorted(words | {term for term in claim.terms if is_unspaced(term) and len(term) > 1})


def find_pointer(entry: Statement, skill: Manual) -> Finding | None:
    """Hermes lists every skill in the prompt anyway. A pointer that adds anything is deliberate."""
    if skill.name.lower() not in entry.folded or entry.has(lexicon.RULE) or entry.polarity:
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
    if extra > 1 or len(entry.clauses) > 1 or "first" in entry.terms:
        return Finding("procedure", f"It seems only to point to skill {skill.name}. Is it needed?")
    reason = f"It only points to skill {skill.name}, which the agent is shown anyway."
    return Finding("procedure", reason, entry.everything, skill.name)


def find_procedure(entry: Statement, skill: Manual) -> Finding | None:
    """`evidence` is given where the skill is surely the place for these steps."""
    window = skill.closest(entry)
    held = window.terms | terms_in(skill.name) | (skill.head.terms & entry.label.terms)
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
    if is_whole and has_facts and not entry.is_rule and not entry.polarity:
        reason = f"Skill {skill.name} already holds these steps."
        return Finding("procedure", reason, entry.everything, window.text)
    return Finding("procedure", f"Skill {skill.name} holds most of this.", evidence=window.text)
