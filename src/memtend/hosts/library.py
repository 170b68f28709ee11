"""What a host tells about its skills. The defaults suit plain SKILL.md folders, or none."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, read_text
from memtend.core.records import Record
from memtend.hosts.loading import Reach

Usage = dict[str, dict[str, Any]]
"""Each skill's usage record, by its name. `store.counters` knows the fields."""
Cause = Literal["broken", "dropped", "platform", "disabled", "condition", "shadowed", "unsearched"]
UseKind = Literal["job", "script", "bundle", "binding", "auto_load", "setting", "command", "agent"]
Span = tuple[int, int]
Reader = Callable[[Path], bytes | None]
DESCRIPTION_CHARS = 1024
_ARCHIVE_STAMP = re.compile(r"(?:-\d{14})+$")


class Flaw(NamedTuple):
    line: int
    message: str


class Header(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """What a host reads in a skill's front matter to decide whether to offer the skill."""

    name: str
    platforms: tuple[str, ...] = ()
    condition: str = ""
    """A field by which it is offered only in some surroundings."""
    fault: str = ""
    """Why the host cannot list it."""
    is_yaml: bool = True
    key: str = ""
    """Its name as the host's settings or checks take it, where that differs."""


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A skill on disk, as the catalog lists it."""

    folder: str
    is_archived: bool
    name: str
    description: str
    kind: str
    digest: str
    """Of the file's bytes. Empty if it cannot be read."""
    headers: tuple[Header, ...]
    steps: tuple[str, ...] = ()
    flaw: Flaw | None = None

    @property
    def path(self) -> Path:
        return Path(self.folder, "SKILL.md")

    def read(self) -> str:
        """Read its SKILL.md as it is now. Empty if that is gone."""
        return read_text(self.path, limits.DOCUMENT_BYTES) or ""

    @property
    def folder_name(self) -> str:
        """The folder's name, without the time that archiving may have added."""
        name = self.folder.rpartition(os.sep)[2]
        return _ARCHIVE_STAMP.sub("", name) if self.is_archived else name

    @property
    def host_names(self) -> set[str]:
        """All the names by which the host may find it."""
        return {self.folder_name, *(header.name for header in self.headers)}


class HiddenSkill(Record, frozen=True):
    name: str
    path: str
    cause: Cause
    reason: str
    """A sentence about "it"."""
    fix: str
    intended: bool
    """The owner, or the skill's publisher, asked for this."""

    def __str__(self) -> str:
        return f"The skill {self.name} ({self.path}): {self.reason}"


class Job(NamedTuple):
    name: str
    skills: list[str]
    prompt: str
    scripts: tuple[str, ...] = ()
    workdir: str = ""


class Use(NamedTuple):
    """Something of the host's that lists skills, or has a text that may name some."""

    kind: UseKind
    name: str
    skills: tuple[str, ...]
    text: str = ""
    path: Path | None = None
    """A file that we may edit, whose YAML lists them under `skills`."""
    reach: Reach = Reach()
    needs_them: bool = True
    """False if a name that no skill has does no harm there, as in a list of permissions."""


class RecordedUse(NamedTuple):
    times: int
    last_at: datetime | None


class LoggedChange(NamedTuple):
    """A change to skills that the host says it made."""

    id: str
    origin: str
    before: dict[str, str]
    """Hashes, by stored path."""
    after: dict[str, str]


class PatchMatch(NamedTuple):
    """Where a patch applies in a text."""

    spans: list[Span]
    texts: Iterable[str]
    """What goes in each span. Reading them raises if the host would refuse to write them."""
    how: str | None = None
    """How it matched, if not word for word."""
    is_guess: bool = False
    """A guess is never applied in more than one place."""


Matcher = Callable[[str, str, str], PatchMatch]
"""Takes a text, the text to find in it, and the text to put there."""


class UsageFile(Protocol):
    """The file in which a host records the use of its skills."""

    path: Path
    lock: Path

    def parse(self, data: bytes | None) -> Usage:
        """Read the records. Raises if they are damaged, so that they are never replaced."""

    def encode(self, usage: Usage) -> bytes: ...


class JobsFile(Protocol):
    """The file of a host's scheduled jobs, which its scheduler also writes."""

    path: Path
    lock: Path

    def parse(self, data: bytes | None) -> list[Job]:
        """Read the jobs. Raises if they are damaged."""

    def edited(self, data: bytes, edit: Callable[[Job], Job]) -> bytes:
        """Change the skills and prompt of each job, and no other field."""

    def reversed(self, current: bytes, before: bytes, after: bytes) -> tuple[bytes, list[str]]:
        """Take back an edit, and name the jobs that keep it, as they were edited again."""


class Library:
    """One look at a host's skills. It keeps what it has read, so make one for each operation."""

    log_reason: ClassVar[str] = "applied by the agent, says its log"
    """How the ledger begins the reason for one of the `logged_changes`."""
    description_chars: ClassVar[int | None] = None
    """How much of a description the agent sees when it chooses a skill. None for all of it."""
    longest_description: ClassVar[int | None] = DESCRIPTION_CHARS
    """That it accepts in a skill. None for any length."""
    has_unique_folders: ClassVar[bool] = True
    """Whether two skills in folders of one name are at odds, wherever those are."""
    shadows: ClassVar[bool] = True
    """Whether a name means only one skill. Otherwise all that have it are offered."""
    names_by_folder: ClassVar[bool] = False
    """Whether a skill's name is its folder's, whatever its front matter says."""
    literal_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that it reads as text, also where that is not valid YAML."""
    running_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that decide how a skill runs, or what it may do."""
    describing_files: ClassVar[tuple[str, ...]] = ()
    """The files in a skill that describe it to the host, and so pass to no other skill."""

    def __init__(self, *roots: Path) -> None:
        self._roots = roots
        self.usage_file: UsageFile | None = None
        """None if we have no counters to keep. Then no skill ages."""
        self.jobs_file: JobsFile | None = None

    def roots(self) -> Sequence[Path]:
        """List the folders of skills in order of precedence."""
        return self._roots

    def own_roots(self) -> Sequence[Path]:
        """List the roots whose skills are the owner's to change, but for a `create_dir`."""
        return self._roots[:1]

    def found(self) -> Iterable[str] | None:
        """List the live skills' folders as the host finds them. None for all below the roots."""
        return None

    def told_apart(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Rename the live skills that share a name and are not at odds."""
        return entries

    def unwatched(self) -> Collection[str]:
        """List the folders in the own roots that are the host's, or links to another's skill."""
        return ()

    def links_to(self, folder: str) -> Sequence[str]:
        """List the other places at which the host finds the skill in this folder."""
        return ()

    def reach(self, folder: Path) -> Reach:
        """Tell where the skill in this folder is offered."""
        return Reach()

    def other_names(self) -> Collection[str]:
        """Name what the agent can call as a skill, and is in no root: a plugin's, a built-in."""
        return ()

    def recorded_use(self, entry: Entry) -> RecordedUse | None:
        """Read the host's own count, where there is no `usage_file`. None if use is unknown."""
        return None

    def create_dir(self) -> Path | None:
        """Give the root for new skills, if it is not the first. It need not exist yet."""
        return None

    def root_for_new(self, like: Path | None = None) -> Path:
        """Give the root for a new skill, which may succeed `like`. Raise if none is usable."""
        if not self.roots():
            raise MemtendError(
                "ERR_DISABLED", "This agent has no skills.", "Choose one that has, with --agent."
            )
        return self.create_dir() or self.roots()[0]

    def settings_error(self) -> MemtendError | None:
        """Say why the host's settings cannot be read. Their defaults then apply."""
        return None

    def headers(self, text: str, folder_name: str, fault: str = "") -> tuple[Header, ...]:
        """Read a SKILL.md as each version of the host would. `fault` says why none can."""
        return ()

    def disabled(self) -> set[str]:
        """Name the skills that the owner has switched off."""
        return set()

    def is_switched_off(self, entry: Entry) -> bool:
        """Tell whether the owner has switched it off in a way that `disabled` cannot name."""
        return False

    def why_dropped(self, entry: Entry) -> str | None:
        """Say in a sentence about "it" why the host skips a skill whose text may be sound."""
        return None

    def hidden(self, entries: Iterable[Entry]) -> dict[Entry, HiddenSkill]:
        """Find the live skills that the agent is not offered, or cannot open by their name."""
        return {}

    def runs_inline_shell(self) -> bool:
        """Tell whether the host runs a skill's !`commands` as it loads the skill."""
        return False

    def installer(self, name: str, folder: str) -> Literal["hub", "bundled"] | None:
        """Say who installed a skill, and so may overwrite it. None for the owner's or agent's."""
        return None

    def installer_errors(self) -> Sequence[MemtendError]:
        """List the installers' records that cannot be read. Their skills pass for the owner's."""
        return ()

    def is_own(self, name: str, folder: Path) -> bool:
        """Tell whether a skill is surely one that no update will overwrite."""
        if self.installer_errors() or self.installer(name, str(folder)):
            return False
        return any(folder.is_relative_to(root) for root in self.own_roots())

    def jobs(self) -> Sequence[Job]:
        """List the scheduled jobs, paused ones included."""
        file = self.jobs_file
        return file.parse(read_bytes(file.path, limits.STATE_FILE_BYTES)) if file else ()

    def uses(self, read: Reader) -> Iterable[Use | MemtendError]:
        """List the host's own uses of skills, and an error for each source that is unreadable."""
        return ()

    def may_archive(self, record: Mapping[str, Any]) -> bool:
        """Tell whether the host itself would archive the skill of this usage record, once idle."""
        return False

    def side_files(self) -> Sequence[Path]:
        """List the files that `installer` and `uses` read, for a caller that watches them."""
        return ()

    def takes_locks(self) -> bool:
        """Tell whether the host locks a skill while it writes to it."""
        return False

    def locks(self, names: Iterable[str]) -> set[Path]:
        """Give the lock files that a write to the skills of these names must hold."""
        return set()

    def patch_matcher(self, *, is_batch: bool) -> Matcher:
        """Give the way in which the agent's own tool matches a patch."""
        return match_exactly

    def restore_edits(self, name: str, read: Reader) -> Mapping[Path, bytes]:
        """Give the new content of the host's files that must change when a skill is restored."""
        return {}

    def logged_changes(self) -> Iterable[LoggedChange]:
        """Give the host's own account of its changes to skills, oldest first."""
        return ()


def exact_spans(text: str, wanted: str) -> list[Span]:
    spans, start = [], text.find(wanted)
    while start >= 0:
        spans.append((start, start + len(wanted)))
        start = text.find(wanted, start + len(wanted))
    return spans


def match_exactly(text: str, old: str, new: str) -> PatchMatch:
    spans = exact_spans(text, old)
    return PatchMatch(spans, [new] * len(spans))
