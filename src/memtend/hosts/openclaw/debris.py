"""Find the scraps of a day that dreaming promoted into MEMORY.md.

Dreaming copies a few lines of a daily note or a transcript onto one line, behind their heading.
It chooses them by how often they were looked up, not by whether they last.
"""

import re
from datetime import date

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Passage, Statement, is_readable, past_verbs
from memtend.judge.rot.history import find_history, find_moment, find_status

# What OpenClaw itself writes into a transcript or a note.
_BOOKKEEPING = {
    "a session's metadata": lazy_pattern(
        r"(?i)\bsession key\W{1,6}agent:|\bsession id\W{1,6}[\da-f]{8}"
        r"|^\W*session: \d{4}-\d\d-\d\d[ t]\d\d:\d\d"
        r"|\(untrusted metadata\):|\b(?:conversation info|sender):.{0,60}```json"
        r"|\"(?:message|sender|chat)_id\": "
    ),
    "dreaming's own report": lazy_pattern(
        r"(?i)\bconfidence: \d.{0,40}\bevidence: memory/|\(no snippet captured\)"
        r"|\bReflections?: Theme: `|\bkept surfacing across \d|\bWrite a dream diary entry\b"
    ),
    "a heartbeat's or a hidden turn's exchange": lazy_pattern(
        r"(?:^|[:：] )\W{0,2}(?:HEARTBEAT_OK|NO_REPLY)\W{0,3}$|\[OpenClaw heartbeat poll\]"
        r"|\bPre-compaction memory flush\b|\bRead HEARTBEAT\.md if it exists\b"
    ),
}
_SUMMARY = lazy_pattern(r"(?i)\W*Conversation Summary: ?")
_SPEAKER = lazy_pattern(r"(?i)(?<![\w/`-])\**(user|assistant|system|tool ?result)\**[:：]\** ")
_TURN_START = lazy_pattern(r"(?:^|[^\w ] ?)$")
_OF_ONESELF = lazy_pattern(r"(?i)\b(?:i|my|we|our|your)\b(?!'ll| will)")
_OUTPUT = lazy_pattern(
    r"```|\| ?:?-{3,}:? ?\||(?:^|: )\|.*\|$|[{\[] ?\"\w+\": |(?:^|[:;] )\$ [a-z./]"
    r"|\b\d\d:\d\d:\d\d\S* +\[?(?:ERROR|WARN|INFO|DEBUG)|Traceback \(most|\bnpm (?:ERR!|error)"
    r"|(?i:\bexit(?:ed with)?[ _](?:code|status)\W{0,2}\d|\bexec (?:completed|failed|finished)\b)"
    r"|: command not found|\b\d+ (?:passed|failed|files? changed)\b|\bHTTP/[\d.]+ \d{3}"
    r"|\b[-d][-rwx]{9}\b|\b(?:stdout|stderr|tool (?:output|result|call))s?[:=]"
)
_TIME_OF_DAY = lazy_pattern(
    r"^[^:：\d]{0,40}(?:[\d/-]{5,10}\D{1,8})?[0-2]?\d:[0-5]\d\b[^:：]*[:：] "
)
_TIME_FIRST = lazy_pattern(r"\W{0,3}[0-2]?\d:[0-5]\d\b")
_HEADING = lazy_pattern(r"^(?:[^:：]|(?<=\d):(?=\d)){1,80}[:：] ")
_LASTS = (hints.LASTING, hints.HYPOTHESIS, hints.OBLIGATION, hints.CHANGE)


def find_debris(entry: Statement, today: date) -> Finding | None:
    """Say what scrap a promoted entry is. Only what surely holds nothing of worth is cut."""
    for kind, pattern in _BOOKKEEPING.items():
        if found := pattern.search(entry.text):
            is_sure = not _has_more(entry, found)
            if is_sure or not entry.is_rule:
                return _finding(entry, kind, is_sure)
    turns = _turns(entry.text)
    if turns and not (len(turns) == 1 and _is_worth_keeping(*turns[0])):
        return _finding(entry, "a piece of a conversation", all(map(_is_small_talk, turns)))
    body = Statement(_HEADING.sub("", entry.text) or entry.text)
    if entry.is_rule or any(map(entry.has, _LASTS)):
        return None
    if _OUTPUT.search(entry.text) and not (body.is_instruction or body.has(hints.STATIVE)):
        return _finding(entry, "a piece of a tool's output or of a table", is_sure=False)
    if entry.text.rstrip("* ").endswith((":", "：")):
        return _finding(entry, "a lead-in without what followed it", is_sure=False)
    history = find_history(entry, today, is_about_user=False)
    if history and history.dead == entry.everything:
        return _finding(entry, "a report of one day's work", is_sure=True)
    if _is_of_one_day(entry, body, today):
        return _finding(entry, "an event of one day", is_sure=False)
    return None


def _finding(entry: Statement, kind: str, is_sure: bool) -> Finding:
    if is_sure:
        return Finding("debris", f"Dreaming promoted {kind}.", entry.everything)
    reason = f"Dreaming promoted what looks like {kind}: {excerpt(entry.text)}. Can it go?"
    return Finding("debris", reason)


def _has_more(entry: Statement, found: re.Match[str]) -> bool:
    """Whether it also states something, beside the bookkeeping that was found in it."""
    rest = Passage(entry.text[: found.start()] + " " + entry.text[found.end() :])
    is_candidate = "evidence:" in found[0].lower()  # the report quotes what it is about
    return is_candidate or rest.is_rule or bool(rest.has(hints.PRESENT) or rest.has(hints.LASTING))


def _turns(text: str) -> list[tuple[str, Passage]]:
    """Cut a piece of a transcript into what each speaker says. Other text has no turns."""
    summary = _SUMMARY.match(text)
    lead, *parts = _SPEAKER.split(text[summary.end() :] if summary else text)
    turns = [
        (who.lower(), Passage(said)) for who, said in zip(parts[::2], parts[1::2], strict=True)
    ]
    speakers = {who for who, _ in turns}
    if summary:
        return [("", Passage(lead)), *turns] if lead.strip() else turns
    # "Login: user: admin" and "System: Debian 12" name no speaker.
    is_alone = not lead.strip(" -*>") and speakers != {"system"}
    is_answer = "assistant" in speakers and (len(speakers) > 1 or _TURN_START.search(lead))
    return turns if is_alone or is_answer else []


def _is_worth_keeping(speaker: str, said: Passage) -> bool:
    """Whether a lone turn gives a rule, or a fact that the user states."""
    if said.text.rstrip().endswith(("?", "？")):
        return False
    if speaker != "user":
        return bool(said.has(hints.RULE) and not _OF_ONESELF.search(said.text))
    return said.is_rule or bool(said.has(hints.LASTING) or (said.has(hints.PRESENT) and said.facts))


def _is_small_talk(turn: tuple[str, Passage]) -> bool:
    """Whether it has no name or value, no rule, and says of nothing how it is."""
    _, said = turn
    sentences = (c for c in Statement(said.text).clauses if "?" not in c.text + c.ending)
    statements = Passage(" ".join(clause.text for clause in sentences))
    cues = (hints.PRESENT, hints.ESTABLISHES, hints.LASTING, hints.CHANGE)
    says_something = any(map(statements.has, cues)) or _OF_ONESELF.search(statements.text)
    is_read = said.text.isascii() and is_readable(said.text)
    return is_read and not (said.facts or said.is_rule or says_something)


def _is_of_one_day(entry: Statement, body: Statement, today: date) -> bool:
    """Whether it tells what happened or how things stood, and nothing that goes on being so."""
    if find_status(body):
        return True
    if body.has(hints.PRESENT) or body.is_instruction:
        return False
    if _TIME_OF_DAY.match(entry.text) or _TIME_FIRST.match(body.text) or "✅" in body.text:
        return True
    is_told = bool(past_verbs(body))
    if find_moment(entry, today):
        return is_told or bool(body.has(hints.RECENTLY)) or not is_readable(body.text)
    is_done = any(map(body.has, (hints.WORK, hints.CHORE, hints.DONE)))
    return is_told and is_done and not body.has(hints.ESTABLISHES)
