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
from memtend.judge.rot.history import find_history, find_moment, find_status, has_value
from memtend.text.dates import find_dates

# What OpenClaw itself writes into a transcript or a note.
_BOOKKEEPING = {
    "a session's metadata": lazy_pattern(
        r"(?i)\bsession key\W{1,6}agent:|\bsession id\W{1,6}[\da-f]{8}"
        r"|^\W*session: \d{4}-\d\d-\d\d[ t]\d\d:\d\d"
        r"|\(untrusted metadata\):|\b(?:conversation info|sender):.{0,60}```json"
        r"|\"message_id\": "
    ),
    "dreaming's own report": lazy_pattern(
        r"(?i)\bconfidence: \d.{0,40}\bevidence: memory/|\(no snippet captured\)"
        r"|\bReflections?: Theme: `|\bkept surfacing across \d+|\bWrite a dream diary entry\b"
    ),
    "a heartbeat's or a hidden turn's exchange": lazy_pattern(
        r"(?:^|[:：] )\W{0,2}(?:HEARTBEAT_OK|NO_REPLY)\W{0,3}$|\[OpenClaw heartbeat poll\]"
        r"|\bPre-compaction memory flush\b|\bRead HEARTBEAT\.md if it exists\b"
    ),
}
_FIELD = lazy_pattern(
    r"(?i)```json[^`]*```|\bsession: [\d-]{10}[ t][\d:]+(?: UTC)?"
    r"|\b(?:session key|session id|source|confidence|evidence|note|recalls|status|theme)\**:\** \S+"
)
_LABEL = lazy_pattern(
    r"(?i)\b(?:assistant|candidate|conversation|heartbeat|info|memories|reflections?|result"
    r"|sender|summary|system|user|\d+)\b"
)
_CHAT = "a piece of a conversation"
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
_CLOCK = r"(?<![\d:–-])[0-2]?\d:[0-5]\d\b(?! ?[-–] ?\d)"
_DAY = r"\d{4}-\d\d-\d\d"
_TIME_OF_DAY = lazy_pattern(_CLOCK)
_STAMPED = lazy_pattern(rf"^\W{{0,4}}{_CLOCK}|{_DAY}\D{{1,8}}{_CLOCK}|^(?:date:|# ).{{0,20}}{_DAY}")
_NOTHING_NEW = lazy_pattern(
    r"(?i)\b(?:no (?:new|critical|urgent|unread) (?:alert|e?mail|error|finding|issue|message)s?"
    r"|nothing (?:new|urgent|to report))(?: found)?\W*$"
)
_READING = lazy_pattern(r"\d ?(?:%|°|[GM]i?B?\b)|\bOK\b|[▲▼]")
_SPOKEN = lazy_pattern(
    r"(?i)\b(?:let me (?:check|see|look)|want me to|would you like|here(?:'s| is) (?:the|your))\b"
    r"|^\W*(?:sure|got it|great|perfect|okay|done)[!,]|^\[\w{3} [\d-]{10} \d\d:\d\d[^\]]{0,12}\]"
)
_RETOLD = lazy_pattern(r"(?i)\b(?:asked (?:about|for|me)|replied|talked|chatted|discussed|again)\b")
_SMALL_TALK = """
    a again ah all and anything are at back bye can check cool do done else for funny get good got
    great ha haha hello help here hey hi i if it just k know let ll lol look me moment morning much
    need nice night no now of ok okay on one perfect please problem re right s sec shortly so sounds
    sure take thank thanks that there this thx to ve welcome will worries yeah yep yes you
"""
_LEAST_READINGS = 3
_HEADING = lazy_pattern(r"^(?:[^:：]|(?<=\d):(?=\d)){1,80}[:：] ")
_LASTS = (hints.LASTING, hints.HYPOTHESIS, hints.OBLIGATION, hints.CHANGE)


def find_debris(entry: Statement, today: date) -> Finding | None:
    """Say what scrap a promoted entry is. Only what surely holds nothing of worth is cut."""
    for kind, pattern in _BOOKKEEPING.items():
        if pattern.search(entry.text):
            is_sure = _is_only_bookkeeping(entry.text)
            if is_sure or not entry.is_rule:
                return _finding(entry, kind, is_sure)
    turns = _turns(entry.text)
    if len(turns) == 1 and _is_worth_keeping(*turns[0]):
        return None
    if turns:
        return _finding(entry, _CHAT, all(_is_small_talk(said.text) for _, said in turns))
    history = find_history(entry, today, is_about_user=False)
    if history and history.dead == entry.everything:
        return _finding(entry, "a report of one day's work", is_sure=True)
    likeness = _looks_like(entry, today)
    return _finding(entry, likeness, is_sure=False) if likeness else None


def _looks_like(entry: Statement, today: date) -> str | None:
    body = Statement(_HEADING.sub("", entry.text) or entry.text)
    if _NOTHING_NEW.search(body.text) and not entry.has(hints.HYPOTHESIS):
        return "the result of one check"
    if _SPOKEN.search(body.text) and not entry.has(hints.RULE):
        return _CHAT
    if entry.is_rule or any(map(entry.has, _LASTS)):
        return None
    is_printed = _OUTPUT.search(entry.text) or len(_READING.findall(body.text)) >= _LEAST_READINGS
    if is_printed and not (body.is_instruction or body.has(hints.PRESENT)):
        return "a piece of a tool's output or of a table"
    if entry.text.rstrip("* ").endswith((":", "：")):
        return "a lead-in without what followed it"
    return "an event of one day" if _is_of_one_day(entry, body, today) else None


def _finding(entry: Statement, kind: str, is_sure: bool) -> Finding:
    if is_sure:
        return Finding("debris", f"Dreaming promoted {kind}.", entry.everything)
    reason = f"Dreaming promoted what looks like {kind}: {excerpt(entry.text)}. Can it go?"
    return Finding("debris", reason)


def _is_only_bookkeeping(text: str) -> bool:
    """Whether nothing of note is left without its fields and set phrases."""
    for pattern in (_FIELD, *_BOOKKEEPING.values()):
        text = pattern.sub(" ", text)
    return _is_small_talk(_LABEL.sub(" ", text))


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
    states = said.has(hints.PRESENT) or _OF_ONESELF.search(said.text)
    if speaker != "user":
        return bool(said.has(hints.RULE) and not _OF_ONESELF.search(said.text))
    return said.is_rule or bool(said.has(hints.LASTING) or (states and said.facts))


def _is_small_talk(text: str) -> bool:
    return set(re.findall(r"\w+", text.lower())) <= set(_SMALL_TALK.split())


def _is_of_one_day(entry: Statement, body: Statement, today: date) -> bool:
    """Whether it tells what happened or how things stood, and nothing that goes on being so."""
    if find_status(body):
        return True
    is_ahead = any(day.latest and day.latest > today for day in find_dates(entry.text))
    if is_ahead or body.has(hints.PRESENT) or body.is_instruction:
        return False
    if _STAMPED.search(entry.text) or "✅" in body.text:
        return True
    if not is_readable(body.text):
        return bool(find_moment(entry, today))
    if not past_verbs(body):
        return bool(body.has(hints.RECENTLY))
    if _TIME_OF_DAY.search(entry.text) or _RETOLD.search(body.text) or body.has(hints.RECENTLY):
        return True
    # What was done may have left a value behind, or be a part of somebody's life.
    if has_value(body) or body.has(hints.ESTABLISHES) or body.has(hints.PERSON):
        return False
    is_done = any(map(body.has, (hints.WORK, hints.CHORE, hints.DONE)))
    return is_done or bool(find_moment(entry, today) and not body.facts)
