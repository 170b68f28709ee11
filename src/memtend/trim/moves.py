"""Move an entry's look-up detail to a file. Its rules stay in memory.

A pointer stays too, unless the host hands the detail back when a message needs it.
"""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from memtend.hosts.notes import Reference, is_note
from memtend.judge import hints
from memtend.judge.passage import Clause, Passage, Statement, past_verbs
from memtend.judge.rot.description import is_description, is_listing, may_be_a_rule, may_be_an_order
from memtend.store.notes import record_path, slug_of
from memtend.text.facts import LOCATORS
from memtend.text.threats import injection
from memtend.trim import items
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.entry import Entry
from memtend.trim.proposal import Item
from memtend.trim.snapshot import Snapshot
from memtend.trim.topics import section_name

_SKILL_NOTE = "references/notes.md"
_PROJECT_NOTE = "NOTES.md"
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_LEAST_SAVING = 15
_STEP = re.compile(r"→|->|\bthen\b|^\s*\d+[.)]\s")
_LISTED_STEPS = 3
_POINTER = re.compile(r": see (?:skill \S+, )?\S+\.(?:md|html)(?: \||$)")
_VAGUE_LABELS = {"note", "notes", "info", "misc", "other", "background", "context", "also", "fyi"}
_TOPIC_WORDS = 6
_CHARS_PER_KEYWORD = 100
_CONFIDENCE = 0.8


def plan_move(
    snapshot: Snapshot,
    case: Diagnosis,
    why: str,
    destination: str | None = None,
    *,
    is_whole: bool = False,
) -> Item | None:
    """Make a MOVE, unless nothing may leave, or the pointer would save little or be hidden.

    `is_whole` lets all of the entry go to a topic, though the rules cannot prove it to be detail.
    """
    if snapshot.host.placing:
        return _move_to_topic(snapshot, case, why, destination, is_whole)
    entry, body = case.entry, case.entry.body
    needs_context = entry.store in snapshot.with_context
    hot = hot_clauses(case, has_pointer=not needs_context)
    leaving = body.everything - hot - case.dead
    if not leaving or entry.secret_kinds or _POINTER.search(body.text):
        return None
    topic = _topic(body)
    destination = destination or note_destination(snapshot, entry, topic or body.clauses[0].text)
    is_topic = is_note(snapshot.host, destination) and destination != todo_note(snapshot, entry)
    corpus = snapshot.corpus if is_topic else None
    if corpus:
        slug = Path(destination).stem
        destination = record_path(corpus, slug, body.without(case.dead)).as_posix()
    staying = body.without(body.everything - hot) if hot else ""
    if not needs_context:
        keywords = _keywords(body, leaving, topic)
        staying = _with_pointer(staying, topic, keywords, _where(snapshot, destination))
    if hot:
        why += " What may be a rule stays in memory."
    if len(body.without(case.dead)) - len(staying) < _LEAST_SAVING:
        return None
    if staying and (snapshot.problem(entry, staying) or snapshot.host.why_hidden(staying)):
        return None
    if snapshot.host.is_document(snapshot.host.name_of(Path(destination))):
        return None
    item = items.move(case, why, staying or None, destination, _CONFIDENCE)
    if needs_context:
        item = replace(item, risk=items.WITHOUT_POINTER, needs_context=True)
    return replace(item, corpus=corpus.as_posix()) if corpus else item


def _move_to_topic(
    snapshot: Snapshot, case: Diagnosis, why: str, destination: str | None, is_whole: bool
) -> Item | None:
    """Make a MOVE that `topics.with_topics` then gives its note and pointer."""
    entry, body = case.entry, case.entry.body
    hot = frozenset(case.needed) if is_whole else hot_clauses(case, has_pointer=False)
    if not body.everything - hot - case.dead or entry.secret_kinds or why_in_place(snapshot, entry):
        return None
    staying = body.without(body.everything - hot) if hot else None
    if staying:
        if len(body.without(case.dead)) - len(staying) < _LEAST_SAVING:
            return None
        if snapshot.problem(entry, staying):
            return None
        why += " What may be a rule stays in memory."
    destination = destination or note_destination(snapshot, entry, section_name(snapshot, entry))
    return items.move(case, why, staying, destination, _CONFIDENCE)


def why_in_place(snapshot: Snapshot, entry: Entry) -> str | None:
    """Name the kind of entry that it is, if its place in its document forbids a move to a topic."""
    if (placing := snapshot.host.placing) is None:
        return None
    if snapshot.detail_folder(entry.store) is None:
        return "with no place that all who have the file could open"
    if placing.targets(entry.store, [entry.text]):
        return "that lead to other files"
    file, position = snapshot.files[entry.store], entry.index - 1
    introduction, headings = file.introduction(position), " ".join(entry.place[1:])
    following = snapshot.entries_of[entry.store][entry.index : entry.index + 1]
    is_referred_to = any(c.leans_back for e in following for c in e.body.clauses[:1])
    if file.is_step(position) or introduction == entry.text or is_referred_to:
        return "that the text around them needs"
    # Under "Never:", an entry that only names a thing is a rule.
    leads = [Passage(text) for text in (*entry.place[1:], introduction)]
    if any(lead.is_rule or lead.polarity for lead in leads):
        return "that may hold rules or preferences"
    is_unsafe = snapshot.redact(headings) != headings or injection(f"{headings} {introduction}")
    return "under a credential or an injection" if is_unsafe else None


def shows_no_rule(case: Diagnosis) -> bool:
    """Whether no part of an entry reads like an order. That is no proof that it is detail."""
    entry, label = case.entry, case.entry.body.label
    if entry.is_about_user or may_be_a_rule(label) or label.has(hints.IMPERATIVE):
        return False
    return not any(map(may_be_an_order, entry.body.clauses))


def _with_pointer(staying: str, topic: str, keywords: str, where: str) -> str:
    hint = f" ({keywords})" if keywords else ""
    if not staying:
        return f"{topic}{hint}: see {where}"
    stop = "" if staying[-1] in ".!?。！？" else "."
    return f"{staying}{stop} More{hint}: see {where}"


def hot_clauses(case: Diagnosis, *, has_pointer: bool = True) -> frozenset[int]:
    """Find the clauses that stay in memory whatever room is needed."""
    body = case.entry.body
    label = body.label
    is_order = may_be_a_rule(label) or label.has(hints.IMPERATIVE)
    if is_order or not case.entry.is_readable:
        return body.everything - case.dead
    has_skill = any(f.category == "procedure" and f.evidence for f, _ in case.findings)
    hot = {n for n, clause in enumerate(body.clauses) if not _may_leave(clause, case, has_skill)}
    hot |= case.needed
    if not _topic(body) and (has_pointer or hot):
        # What stays needs a subject, and only the entry's own words are sure to read well.
        hot.add(min(body.everything - case.dead, default=0))
    for number, clause in enumerate(body.clauses):
        # The items of a list share the fate of the line above them, as the rest of a wish does.
        previous = body.clauses[number - 1]
        is_same_wish = previous.ending.strip() in (";", "；") and previous.has(hints.PREFERENCE)
        if number - 1 in hot and (is_same_wish or _LIST_ITEM.match(clause.text)):
            hot.add(number)
    for number in reversed(range(1, len(body.clauses))):
        clause = body.clauses[number]
        if number in hot and (clause.leans_back or _LIST_ITEM.match(clause.text)):
            hot.add(number - 1)
    return frozenset(hot) - case.dead


def note_destination(snapshot: Snapshot, entry: Entry, topic: str) -> str:
    return f"{snapshot.detail_folder(entry.store)}/{slug_of(topic)}.md"


def skill_destination(snapshot: Snapshot, skill: Reference) -> str | None:
    is_own = snapshot.host.library.is_own(skill.name, skill.path.parent)
    return snapshot.host.name_of(skill.path.parent / _SKILL_NOTE) if is_own else None


def todo_note(snapshot: Snapshot, entry: Entry) -> str:
    return f"{snapshot.detail_folder(entry.store)}/todo.md"


def is_todo(entry: Entry) -> bool:
    return entry.is_readable and bool(entry.body.label.has(hints.TODO))


def project_destination(entry: Entry) -> str | None:
    """Name a notes file in a git repository that the entry itself names."""
    for fact in entry.body.facts:
        if fact.kind == "path" and fact.key.startswith(("/", "~/")) and ".." not in fact.key:
            folder = Path(fact.key).expanduser()
            if os.path.exists(folder / ".git"):
                return (folder / _PROJECT_NOTE).as_posix()
    return None


def _may_leave(clause: Clause, case: Diagnosis, has_skill: bool) -> bool:
    is_step = has_skill and (_STEP.search(clause.text) or len(clause.phrases) > _LISTED_STEPS)
    is_logged = case.is_in_series and past_verbs(clause) and not clause.has(hints.PRESENT)
    if is_step or is_logged or is_todo(case.entry):
        return not may_be_a_rule(clause)
    # What is said about the person is not something to look up, unless it is an address.
    if case.entry.is_about_user and all(fact.kind not in LOCATORS for fact in clause.facts):
        return False
    body = case.entry.body
    # Further clauses would be left without the thing that they speak of.
    is_listed = len(body.clauses) == 1 and bool(_topic(body)) and is_listing(clause)
    return is_listed or is_description(clause)


def _where(snapshot: Snapshot, destination: str) -> str:
    if destination.endswith(_SKILL_NOTE):
        for skill in snapshot.skills:
            if snapshot.host.home / destination == skill.path.parent / _SKILL_NOTE:
                return f"skill {skill.name}, {_SKILL_NOTE}"
    return snapshot.host.agent_path(destination)


def _topic(body: Statement) -> str:
    """Give the entry's label, if that names a subject and is not the start of a sentence."""
    label = Passage(body.label.text.replace("**", "").strip(" :：\n#"))
    if set(label.words) <= _VAGUE_LABELS or label.has(hints.PRESENT):
        return ""
    return label.text if len(label.text.split()) <= _TOPIC_WORDS else ""


def _keywords(body: Statement, leaving: frozenset[int], topic: str) -> str:
    """List names from the text that leaves, so that the agent can tell when to look."""
    gone = Passage(body.quote(leaving))
    names = (fact.text for fact in gone.facts if fact.kind == "name" and len(fact.text) < 16)
    telling = [name for name in names if not name.isupper() and name not in topic]
    return ", ".join(telling[: min(4, len(gone.text) // _CHARS_PER_KEYWORD)])
