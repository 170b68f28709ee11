"""Stage what an agent's file tool would have written, beside the writes that wait already.

The agent sees its files without those. So it may send a change again, build on one, or leave it
out. Each change is cut down to what is new, and joins the waiting write that it belongs to.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import write_atomically
from memtend.core.text import is_storable
from memtend.gate.file_replay import applied, stored_text
from memtend.gate.replay import Replayer
from memtend.gate.writes import FileStep, FileWrite, payload_of, write_of
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import AGENT, SUBSYSTEMS, Staged, Subsystem, invalid
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.store.writer import ready_to_write
from memtend.text.diff import changed_lines
from memtend.text.line_merge import carry_over, in_style_of
from memtend.text.secrets.find import redact


class Wanted(NamedTuple):
    """What a tool call would do to one file."""

    path: Path
    apply: Callable[[str | None], str | None]
    """Gives the new text for an old one, and raises if it does not fit. None is no file."""
    skill: str | None = None
    """The skill or command that the file is a part of, if it is no memory."""
    source: Path | None = None
    """The file whose text `apply` is given, if that is another."""


@dataclass(eq=False)
class _Item:
    """A write in the queue, or one on its way there."""

    record: Staged
    session: str
    skill: str | None
    steps: dict[str, FileStep] = field(default_factory=dict)
    is_changed: bool = False

    def put(self, step: FileStep) -> None:
        self.steps[step.path], self.is_changed = step, True


def stage_wanted(host: Host, wanted: Sequence[Wanted], session: str) -> list[str]:
    """Stage the changes of one call. Give the ids that they wait under: none if nothing changes."""
    with ready_to_write(host):
        stager = _Stager(host, session)
        items = dict.fromkeys(item for one in wanted for item in stager.add(one))
        records = {item: _record_of(host, item) for item in items if item.is_changed}
        return [_save(host, records[item]) if item in records else item.record.id for item in items]


class _Stager:
    def __init__(self, host: Host, session: str) -> None:
        self._host, self._session, self._disk = host, session, Draft(host)
        self._items = list(_waiting(host))
        self._of_this_call: dict[Subsystem, _Item] = {}

    def add(self, wanted: Wanted) -> list[_Item]:
        """Take in the change to one file, and give the items that hold it."""
        name = self._stored_name(wanted.path)
        holders = [item for item in self._items if name in item.steps]
        seen, after = self._outcome(wanted, name, holders)
        on_disk = self._text(name)
        known = [item for item in holders if seen != on_disk or self._is_in(after, item, name)]
        news = FileStep(name, self._with(known, name), after)
        if news.before == news.after:
            return known[-1:]
        alone = self._by_itself(news)
        for item in reversed(holders):
            # A document is a list of many things, while a note or a skill's file is one.
            is_own = item.session == self._session and not self._host.is_document(name)
            if (is_own or alone is None) and self._amend(item, news):
                return [item]
        if alone is None:
            problem = f"it builds on several changes to {wanted.path} that still wait"
            raise invalid(problem, "They have to be decided first.")
        return list(self._place(alone, wanted.skill))

    def _outcome(
        self, wanted: Wanted, name: str, holders: Sequence[_Item]
    ) -> tuple[str | None, str | None]:
        """Give the version of the file that the agent means, and what it makes of that."""
        source = self._stored_name(wanted.source) if wanted.source else name
        seen = self._text(source)
        try:
            after = wanted.apply(seen)
        except Exception:
            if source != name or not holders:
                raise
            after = wanted.apply(seen := self._with(holders, name))
        if after is not None and not is_storable(after):
            raise invalid("it holds bytes that are not text", "Give it as UTF-8.")
        seen = seen if source == name else self._text(name)
        return seen, after and in_style_of(seen or "", after)

    def _by_itself(self, step: FileStep) -> FileStep | None:
        """Give a change as one to the file on disk. None if it needs a write that waits."""
        on_disk = self._text(step.path)
        if step.before == on_disk:
            return step
        if not (step.before and step.after and (on_disk or self._host.is_document(step.path))):
            return None
        after = carry_over(step.before, step.after, on_disk or _title_of(step.before))
        return None if after in (None, on_disk) else FileStep(step.path, on_disk, after)

    def _amend(self, item: _Item, step: FileStep) -> bool:
        """Lay a change over the one that an item has for that file, if it fits there."""
        on_disk, waiting = self._text(step.path), self._with([item], step.path)
        is_whole = step.before is None and not self._host.is_document(step.path)
        if is_whole or step.after is None or waiting is None:
            after = step.after
        elif step.before in (on_disk, waiting) or not self._clashes(step, waiting):
            after = carry_over(step.before or "", step.after, waiting, prevails=True)
        else:
            return False
        item.put(FileStep(step.path, on_disk, after))
        return True

    def _place(self, step: FileStep, skill: str | None) -> Iterator[_Item]:
        """Put a change in the items that it belongs to, or else in one for this call."""
        subsystem: Subsystem = "memory" if skill is None else "skills"
        partners = [item for item in self._items if self._belongs(step, skill, item)]
        if subsystem in self._of_this_call or not partners:
            partners = [self._item_of_this_call(subsystem, skill)]
        elif not self._host.is_document(step.path):
            partners = partners[-1:]
        self._of_this_call[subsystem] = partners[0]
        for item in partners:
            # Of several new lines in an index, each goes with its own topic.
            strangers = [path for other in partners for path in other.steps.keys() - item.steps]
            share = _without_lines_on(step, strangers, list(item.steps))
            if earlier := item.steps.get(step.path):
                renewed = [path for path in item.steps if _is_about(share, path)]
                item.put(_without_lines_on(earlier, renewed, ()))
                self._amend(item, share)
            else:
                item.put(share)
            yield item

    def _item_of_this_call(self, subsystem: Subsystem, skill: str | None) -> _Item:
        if subsystem not in self._of_this_call:
            record = Staged("", subsystem, "", AGENT, clock.now().timestamp(), {})
            self._of_this_call[subsystem] = _Item(record, self._session, skill)
            self._items.append(self._of_this_call[subsystem])
        return self._of_this_call[subsystem]

    def _belongs(self, step: FileStep, skill: str | None, item: _Item) -> bool:
        """Tell whether both are one conversation's work on a skill, or a topic and its line."""
        if skill or item.skill:
            return (item.skill, item.session) == (skill, self._session)
        is_document = self._host.is_document
        if is_document(step.path):
            return any(_is_about(step, path) for path in item.steps if not is_document(path))
        indexes = (own for own in item.steps.values() if is_document(own.path))
        return step.path not in item.steps and any(_is_about(own, step.path) for own in indexes)

    def _with(self, items: Sequence[_Item], name: str) -> str | None:
        """Give a file's text as it would be after these writes, as far as they apply."""
        text = self._text(name)
        for item in items:
            text = self._made(item.steps[name], text)
        return text

    def _is_in(self, text: str | None, item: _Item, name: str) -> bool:
        step = item.steps[name]
        return not self._clashes(step, text) and self._made(step, text) == text

    def _made(self, step: FileStep, text: str | None) -> str | None:
        return text if self._clashes(step, text) else applied(self._host, step, text)

    def _clashes(self, step: FileStep, text: str | None) -> bool:
        with suppress(MemtendError):
            applied(self._host, step, text)
            return False
        return True

    def _text(self, name: str) -> str | None:
        return stored_text(self._disk, self._host.home / name)

    def _stored_name(self, path: Path) -> str:
        """Spell a file as the host does, so that a link does not make two files of one."""
        host, real = self._host, Path(os.path.realpath(path))
        for place in self._places:
            if real.is_relative_to(target := os.path.realpath(place)):
                return host.name_of(place / real.relative_to(target))
        return host.name_of(path if host.is_document(host.name_of(path)) else real)

    @cached_property
    def _places(self) -> list[Path]:
        """The files and folders that the host knows, any of which may be a link."""
        host, roots = self._host, self._host.library.own_roots()
        linked_skills = (path for root in roots for path in root.glob("*") if path.is_symlink())
        documents = (document.path for document in host.documents.values())
        notes = (host.home / folder for folder in host.note_folders)
        return [*documents, *notes, *roots, *linked_skills, host.home]


def _names(line: str, path: str) -> bool:
    name = re.escape(os.path.basename(path))
    return bool(re.search(rf"(?<![\w.-]){name}(?![\w-])", line))


def _is_about(step: FileStep, path: str) -> bool:
    """Tell whether a change adds or removes a line that names another file."""
    removed, added = changed_lines(step.before or "", step.after or "")
    return path != step.path and _names("\n".join([*removed, *added]), path)


def _without_lines_on(step: FileStep, paths: Sequence[str], kept: Sequence[str]) -> FileStep:
    """Leave out of a change the new lines that name one of these files, and no `kept` one."""
    if step.after is None:
        return step
    removed, added = changed_lines(step.before or "", step.after)
    # A line that takes the place of another cannot be left out by itself.
    new = [path for path in paths if not _names("\n".join(removed), path)]
    named = (line for line in added if any(_names(line, path) for path in new))
    left_out = {line for line in named if not any(_names(line, path) for path in kept)}
    lines = (line for line in step.after.split("\n") if line not in left_out)
    return FileStep(step.path, step.before, "\n".join(lines))


def _title_of(text: str) -> str:
    """Give the headings that a text opens with."""
    lines = text.splitlines(keepends=True)
    return "".join(takewhile(lambda line: line.startswith("#") or not line.strip(), lines))


def _waiting(host: Host) -> Iterator[_Item]:
    for record in (r for kind in SUBSYSTEMS for r in pending.read_queue(host, kind)[0]):
        with suppress(MemtendError):
            if isinstance(write := write_of(record, host), FileWrite):
                skill = write.name if record.subsystem == "skills" else None
                yield _Item(record, write.session, skill, {s.path: s for s in write.steps})


def _record_of(host: Host, item: _Item) -> Staged:
    """Make an item's record, bound to what it would do now."""
    # A topic lands before the line that links to it.
    steps = sorted(item.steps.values(), key=lambda step: host.is_document(step.path))
    name = item.skill or host.short_name(steps[-1].path)
    known = secrets_of(host)
    kept = tuple(_without_credentials(step, known) for step in steps)
    payload = payload_of(FileWrite("files", name, kept, item.session))
    record = item.record._replace(payload=payload)
    is_large = any(len((step.after or "").encode()) > limits.MEMORY_FILE_BYTES for step in steps)
    if is_large or len(pending.holding_of(host).encode(record)) > limits.PENDING_BYTES:
        problem = f"The write is too large: a file may have {limits.MEMORY_FILE_BYTES // 1024} KiB."
        raise MemtendError("ERR_LIMIT", problem, "Keep the bulk of it elsewhere.")
    return record._replace(base_hash=Replayer(Draft(host)).preview(record).digest)


def _without_credentials(step: FileStep, known: Collection[str]) -> FileStep:
    """Hide the credentials in the lines that a change leaves alone. A replay keeps the file's."""
    if not (step.before and step.after) or (before := redact(step.before, known)) == step.before:
        return step
    after = carry_over(step.before, step.after, before)
    replayed = after and carry_over(before, after, step.before)
    is_the_same = replayed and replayed.splitlines() == step.after.splitlines()
    return FileStep(step.path, before, after) if is_the_same else step


def _save(host: Host, record: Staged) -> str:
    if not record.id:
        return pending.stage(host, record)
    path = pending.record_path(host, record.subsystem, record.id)
    write_atomically(path, pending.holding_of(host).encode(record))
    return record.id
