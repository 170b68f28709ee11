"""Put together a host's skills as they are: files, counters, authors and waiting writes."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.records import Record
from memtend.core.text import printable, unix_lines
from memtend.gate.writes import SkillWrite, write_of
from memtend.hosts.host import Host
from memtend.hosts.library import Entry, Usage
from memtend.hosts.secrets import secrets_of
from memtend.hosts.skills.catalog import describe_text, read_catalog
from memtend.hosts.skills.recipe import PLAIN
from memtend.hosts.staged import FOREGROUND, Staged, safe_label
from memtend.judge.skills.quoting import with_quoted
from memtend.skills.approval import Approvals
from memtend.store import pending
from memtend.store.counters import count_in, is_agents, key_of, may_age, was_deleted

Author = Literal["agent", "human", "bundled", "hub"]
State = Literal["active", "stale", "archived"]


class Skill(msgspec.Struct, frozen=True):
    """A skill as it is listed. Its counters are spelled as in a usage record. None is unknown."""

    name: str
    description: str
    kind: str
    author: Author
    state: State
    enabled: bool
    review_status: Literal["approved", "pending"]
    pinned: bool
    use_count: int | None
    last_used_at: str | None
    error_count: int | None
    last_error: str | None
    last_error_at: str | None
    view_count: int | None
    patch_count: int | None
    category: str | None
    path: str | None
    pending: tuple[str, ...]
    snippet: str | None = None
    ages: bool = False
    """Whether the sweep may archive it once it lies idle."""


class Problem(Record, frozen=True):
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}."


class Library:
    """One look at a host's skills. A server makes a new one for each call."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.config = host.settings()
        self.approvals = Approvals(host)
        self.host_library = host.library
        self.usage: Usage = {}
        self.usage_error: MemtendError | None = None
        try:
            if file := self.host_library.usage_file:
                self.usage = file.parse(read_bytes(file.path, limits.STATE_FILE_BYTES))
        except MemtendError as error:
            self.usage_error = error
        self._root = f"{host.skills}{os.sep}"
        self._own = tuple(f"{root}{os.sep}" for root in self.host_library.own_roots())
        self._disabled = self.host_library.disabled()

    @cached_property
    def entries(self) -> list[Entry]:
        """One for each name: the live skill, else its newest archived copy."""
        chosen: dict[str, Entry] = {}
        for entry in self.on_disk:
            rival = chosen.setdefault(entry.name, entry)
            # A skill cannot take over another's name merely by sorting first.
            if rival is entry:
                continue
            if rival.folder_name != entry.name == entry.folder_name and not entry.is_archived:
                is_preferred = self.is_local(entry) and self.host_library.has_unique_folders
                chosen[entry.name] = entry if is_preferred else rival
        return list(chosen.values())

    @cached_property
    def drafts(self) -> list[Entry]:
        """New skills that wait for approval, and so have no folder yet."""
        taken = {entry.folder_name for entry in self.on_disk if not entry.is_archived}
        texts = {
            name: unix_lines(str(step.content)).lstrip("\ufeff")
            for name, writes in self._waiting.items()
            for _, step in writes
            if step.action == "create" and name not in taken
        }
        return [self.describe(os.path.basename(name), text) for name, text in texts.items()]

    def describe(self, name: str, text: str) -> Entry:
        """Make the entry of a skill that is not on disk."""
        return describe_text(name, text, "", self.host_library)

    def lookup(self, name: str) -> Entry | None:
        """Find a skill by its name, its folder's or category/folder. A live one comes first."""
        return self._spellings.get(name)

    def named_by_job(self, name: str) -> Entry | None:
        """Find the skill that a job names, which may also be by a path or as category:name."""
        path = os.path.expanduser(name).removesuffix("/SKILL.md").rstrip("/")
        place = path.removeprefix(self._root).lstrip("/").replace(":", "/")
        is_a_path = place.count("/") and ":" not in path
        entry = self.lookup(name) or self.lookup(place)
        # Archiving moves a skill out of its category.
        last = None if entry else self.lookup(place.rpartition("/")[2])
        return entry or (last if last and (last.is_archived or is_a_path) else None)

    def find(self, name: str) -> Entry:
        entry = self.lookup(name)
        if (entry is None or entry.is_archived) and (draft := self.draft_named(name)):
            raise MemtendError(
                "ERR_NOT_APPROVED",
                f"The skill {draft.name} is new, and still waits for its owner's approval.",
                f"The owner reviews it with: memtend skills diff {self.waiting(draft)[0]}",
            )
        if entry is None:
            from difflib import get_close_matches

            near = get_close_matches(name[:64], [entry.name for entry in self.entries], 1)
            way_out = f"Did you mean {near[0]}?" if near else "See: memtend skills list"
            raise MemtendError("ERR_NOT_FOUND", f"There is no skill {safe_label(name)!r}.", way_out)
        return entry

    def find_live(self, name: str) -> Entry:
        if (entry := self.find(name)).is_archived:
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"The skill {entry.name} is archived.",
                f"Bring it back with: memtend skills restore {entry.name}",
            )
        return entry

    def find_usable(self, name: str) -> Entry:
        """Find a skill that is live, or was archived only by age, so that a use revives it."""
        entry = self.find(name)
        may_have_aged = self.host_library.usage_file and not was_deleted(self.record(entry))
        return entry if may_have_aged else self.find_live(name)

    def draft_named(self, name: str) -> Entry | None:
        return next((entry for entry in self.drafts if name in (entry.name, entry.folder)), None)

    def names(self, entry: Entry) -> list[str]:
        return [entry.name, entry.folder_name]

    def record(self, entry: Entry) -> dict[str, Any]:
        return self.usage.get(key_of(self.usage, self.names(entry)), {})

    def text_of(self, entry: Entry) -> str:
        """Read its SKILL.md, with quotes where only the host's leniency makes do without."""
        return with_quoted(entry.read(), self.host_library.literal_fields)

    def is_local(self, entry: Entry) -> bool:
        return entry.folder.startswith(self._own)

    def is_rewritable(self, entry: Entry) -> bool:
        """Tell whether it is where the agent keeps its own skills, and no update overwrites it."""
        is_ours = self.is_local(entry) or entry.folder.startswith(self._created_in)
        is_installed = self.host_library.installer(entry.name, entry.folder)
        return is_ours and not is_installed and not os.path.islink(entry.folder)

    @cached_property
    def _created_in(self) -> str:
        return f"{self.host_library.create_dir() or self.host.skills}{os.sep}"

    def is_disabled(self, entry: Entry) -> bool:
        return entry.name in self._disabled or self.host_library.is_switched_off(entry)

    def place(self, entry: Entry) -> str:
        """Say where it is: below skills/, or among several roots by its folder's short name."""
        if self.host.project and os.path.isabs(entry.folder):
            return self.host.short_name(self.host.name_of(Path(entry.folder)))
        return entry.folder.removeprefix(self._root).replace(os.sep, "/")

    def _category(self, entry: Entry) -> str | None:
        root = next((root for root in self._own if entry.folder.startswith(root)), None)
        category, nested, _ = entry.folder.removeprefix(root or entry.folder).partition(os.sep)
        return printable(category) if nested and not entry.is_archived else None

    def waiting(self, entry: Entry) -> tuple[str, ...]:
        if not self._waiting:
            return ()
        names = (entry.folder_name, self.place(entry), entry.name)
        writes = (write for name in names for write in self._waiting.get(name, ()))
        return tuple(dict.fromkeys(record.id for record, _ in writes))

    def skill(self, entry: Entry) -> Skill:
        is_draft = not (self.is_local(entry) or os.path.isabs(entry.folder))
        names, waiting = self.names(entry), self.waiting(entry)
        record = {} if is_draft else self.usage.get(key_of(self.usage, names), {})
        is_checked = entry.kind != PLAIN and not is_draft and entry.digest
        accepted = self.approvals.accepted(entry) if is_checked else entry.digest
        is_live = not (is_draft or entry.is_archived or self.is_disabled(entry))
        is_stale = record.get("state") == "stale"
        author = self._draft_author(entry) if is_draft else self._author(entry, record)
        skill = Skill(
            name=entry.name,
            description=entry.description,
            kind=entry.kind,
            author=author,
            state="archived" if entry.is_archived else "stale" if is_stale else "active",
            enabled=is_live and bool(accepted),
            review_status="pending" if waiting or accepted != entry.digest else "approved",
            pinned=any(self.usage.get(name, {}).get("pinned") for name in names),
            use_count=count_in(record, "use_count"),
            last_used_at=_text(record.get("last_used_at")),
            error_count=count_in(record, "error_count"),
            last_error=_text(record.get("last_error")),
            last_error_at=_text(record.get("last_error_at")),
            view_count=count_in(record, "view_count"),
            patch_count=count_in(record, "patch_count"),
            category=self._category(entry),
            path=None if is_draft else printable(f"{entry.folder}{os.sep}SKILL.md"),
            pending=waiting,
            ages=may_age(record) and self.is_local(entry) and author in ("agent", "human"),
        )
        return skill if self.host_library.usage_file else self._uncounted(skill, entry)

    def _uncounted(self, skill: Skill, entry: Entry) -> Skill:
        """Leave unknown all that the host itself has not recorded."""
        use = self.host_library.recorded_use(entry)
        return msgspec.structs.replace(
            skill,
            use_count=use.times if use else None,
            last_used_at=use.last_at.isoformat() if use and use.last_at else None,
            error_count=None,
            view_count=None,
            patch_count=None,
        )

    @cached_property
    def secrets(self) -> frozenset[str]:
        return secrets_of(self.host)

    def problems(self) -> Iterator[Problem]:
        chosen = {entry.name: entry for entry in self.entries}
        for entry in (entry for entry in self.on_disk if not entry.is_archived):
            if entry.flaw:
                yield Problem(printable(str(entry.path)), *entry.flaw)
            if chosen[entry.name] is not entry and self.is_local(entry):
                rival = printable(chosen[entry.name].folder)
                outcome = ", and hides it" if self.host_library.shadows else " too"
                yield Problem(printable(str(entry.path)), 1, f"{rival} has its name{outcome}")
        for entry, hidden in self.host_library.hidden(self.on_disk).items():
            is_told = entry.flaw and hidden.cause == "broken"
            if hidden.cause in ("platform", "broken", "dropped") and not (
                hidden.intended or is_told
            ):
                yield Problem(printable(str(entry.path)), 1, hidden.reason.rstrip("."))

    @property
    def warnings(self) -> list[str]:
        errors = [self.config.error, self.usage_error, *self.host_library.installer_errors()]
        return [f"{error.message} It was left out, and left alone." for error in errors if error]

    @cached_property
    def on_disk(self) -> list[Entry]:
        return read_catalog(self.host, self.host_library)

    @cached_property
    def _spellings(self) -> dict[str, Entry]:
        spellings: dict[str, Entry] = {}
        for is_archived in (False, True):
            entries = [entry for entry in self.entries if entry.is_archived == is_archived]
            for spell in (lambda e: e.name, lambda e: e.folder_name, self.place):
                spellings = {spell(entry): entry for entry in reversed(entries)} | spellings
        return spellings

    @cached_property
    def _waiting(self) -> dict[str, list[tuple[Staged, SkillWrite]]]:
        by_skill = defaultdict(list)
        for record in pending.read_queue(self.host, "skills")[0]:
            with suppress(MemtendError):
                write = write_of(record, self.host)
                for step in write.steps if isinstance(write, SkillWrite) else ():
                    by_skill[step.name].append((record, step))
        return dict(by_skill)

    def _author(self, entry: Entry, record: dict[str, Any]) -> Author:
        installer = self.host_library.installer(entry.name, entry.folder)
        return installer or ("agent" if is_agents(record) and self.is_local(entry) else "human")

    def _draft_author(self, entry: Entry) -> Author:
        origins = {record.origin for record, _ in self._waiting.get(entry.folder, ())}
        return "human" if origins == {FOREGROUND} else "agent"


def _text(value: object) -> str | None:
    return printable(value) if isinstance(value, str) else None
