"""What tools and imports leave behind: stubs, bare headings, broken-off text."""

import re

from memtend.judge.clauses import Statement
from memtend.judge.finding import Finding, excerpt

_MACHINE_LINE = re.compile(
    r"\W*(?:\d+ files? changed(?:, \d+ (?:insertion|deletion)s?\S*)*"
    r"|files? (?:changed|modified|touched):(?: \S+[./]\S+)+"
    r"|task (?:id )?[\w-]*\d[\w-]*:? (?:queued|created|started|pending|done))\W*$"
)
_CONFIDENCE_TAG = re.compile(r"[\[(]\s*conf(?:idence)?\s*[:=]\s*(?:[\d.]+|high|medium|low)")
_BARE_HEADING = re.compile(r"#{1,6} [^\n:：,.。]{1,40}")
_MID_SENTENCE = re.compile(r"(?:[,;)，；]|\.\.\.|…|(?:and|or|but|which) )")


def find_debris(entry: Statement) -> Finding | None:
    if not entry.text.strip("-=_*#~─═━ \n"):
        return Finding("debris", "It holds no words.", entry.everything)
    if _BARE_HEADING.fullmatch(entry.text) and len(entry.words) <= 4 and not entry.is_instruction:
        return Finding("debris", "It is a heading with nothing under it. Can it go?")
    lines = frozenset(
        number
        for number, clause in enumerate(entry.clauses)
        if _MACHINE_LINE.match((entry.label.folded + " ") * (number == 0) + clause.folded)
        and not clause.is_instruction
    )
    if lines:
        return Finding("debris", f"{excerpt(entry.quote(lines))} is a tool's output.", lines)
    if _CONFIDENCE_TAG.search(entry.folded):
        return Finding("debris", "It carries a tool's confidence tag. Is the note itself true?")
    if _MID_SENTENCE.match(entry.text):
        return Finding("debris", "It starts in the middle of a sentence. Is a part missing?")
    return None
