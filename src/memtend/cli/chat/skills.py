"""Check, tidy, merge, heal, pin and restore skills."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from memtend.cli.chat.lines import Line, error_lines, for_chat, unclear, warning_lines
from memtend.cli.chat.naming import item_key
from memtend.cli.chat.pages import Block, Listing, key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.client import Client
from memtend.core.errors import MemtendError
from memtend.core.wording import counted

HELP = (
    "/memtend skills, and then:",
    "list: those in use",
    "check [NAME]: faults and overlaps",
    "uses NAME: what depends on it",
    "tidy [NAME]: propose repairs",
    "merge A B into C: propose a merge",
    "heal [NAME]: patch failing ones",
    "pin, unpin or restore NAME",
    "A proposal changes nothing until you approve it.",
)


def check(chat: Chat, words: str) -> Reply:
    return Reply(view="findings", args=_names(words))


def uses(chat: Chat, words: str) -> Reply:
    def lines(name: str) -> list[Line]:
        found = chat.client.skills.uses(name)
        head = f"{found.name} is needed by:" if found.dependants else f"Nothing needs {found.name}."
        dependants = (f"{dependant.kind} {dependant.name}" for dependant in found.dependants)
        return [head, *dependants, *warning_lines(found.warnings)]

    return _for_each(words, lines)


def pin(chat: Chat, words: str, *, is_pinned: bool) -> Reply:
    def lines(name: str) -> list[Line]:
        done = chat.client.skills.pin(name, is_pinned=is_pinned)
        verb = "pinned" if is_pinned else "unpinned"
        return [f"{verb} {done.skill.name}", *warning_lines(done.warnings)]

    return _for_each(words, lines)


def restore(chat: Chat, words: str) -> Reply:
    def lines(name: str) -> list[Line]:
        done = chat.client.skills.restore(name)
        return [f"restored {done.skill.name}", *warning_lines(done.warnings)]

    return _for_each(words, lines)


def tidy(client: Client, words: str) -> Reply:
    done = client.skills.tidy(_names(words))
    lines: list[Line] = [f"{change.id}: {change.summary}" for change in done.changes]
    lines.append("They wait for you: /memtend list" if lines else "There is nothing to propose.")
    if done.unjudged:
        lines.append(f"No model has read {counted(done.unjudged, 'pair')} that may do one job.")
    return Reply([*lines, *warning_lines(done.warnings)])


def merge(client: Client, words: str) -> Reply:
    sides = [_names(side) for side in re.split(r"(?i)\s(?:--)?into\s", words)]
    if len(sides) != 2 or not sides[0] or len(sides[1]) != 1:
        way_out = "Say: /memtend skills merge A B into C"
        raise unclear("A merge needs the skills, and the name that stays.", way_out)
    done = client.skills.merge(sides[0], sides[1][0])
    lines = ["This merge waits for you.", *warning_lines(done.warnings)]
    return Reply(lines, "diff", [item_key("tidy", done.id)])


def heal(client: Client, words: str) -> Reply:
    def lines(name: str | None) -> list[Line]:
        said: list[Line] = []
        for visit in client.skills.heal(name).skills:
            said.append(
                f"{visit.name}, {visit.outcome.replace('_', ' ')}: {for_chat(visit.reason)}"
            )
            said += [f"Read the patch: /memtend diff {visit.id}"] if visit.id else []
        return said or ["No skill is failing."]

    return _for_each(words, lines) if words else Reply(lines(None))


def skills_view(chat: Chat, _: Sequence[str]) -> Listing:
    blocks = []
    for skill in chat.client.skills.listing().skills:
        state = f"{skill.state}, pinned" if skill.pinned else skill.state
        errors = f", {counted(skill.error_count, 'error')}" if skill.error_count else ""
        blocks.append(Block(key_of(skill.path), [f"{skill.name}: {state}{errors}"]))
    return Listing(blocks or [Block("empty", ["There is no skill in use."])])


def findings_view(chat: Chat, names: Sequence[str]) -> Listing:
    wanted: Sequence[str | None] = names
    checks = [chat.client.skills.check(name) for name in wanted or [None]]
    findings = [finding for checked in checks for finding in checked.findings]
    pairs = dict.fromkeys(" and ".join(o.skills) for checked in checks for o in checked.overlaps)

    def blocks() -> Iterator[Block]:
        head = f"{counted(len(findings), 'finding')}, and {counted(len(pairs), 'pair')} to read."
        warnings = warning_lines(warning for checked in checks for warning in checked.warnings)
        yield Block("head", [head if findings or pairs else "No fault was found.", *warnings])
        for skill, own in groupby(findings, key=lambda finding: finding.skill):
            faults = (f"! {f.message}{' Tidy mends this.' if f.fixable else ''}" for f in own)
            yield Block(key_of(skill), [skill, *faults])
        yield from (Block(key_of(pair), [f"May do one job: {pair}"]) for pair in pairs)

    can_help = pairs or any(finding.fixable for finding in findings)
    return Listing(blocks(), "For proposals: /memtend skills tidy" if can_help else "")


def _for_each(words: str, act: Callable[[str], list[Line]]) -> Reply:
    """Act on every skill that is named, also after one has failed."""
    if not (names := _names(words)):
        raise unclear("Name a skill.", "See: /memtend skills list")
    lines: list[Line] = []
    for name in names:
        try:
            lines += act(name)
        except MemtendError as error:
            lines += error_lines(error)
    return Reply(lines)


def _names(words: str) -> list[str]:
    return words.replace(",", " ").split()
