"""Check the stored skills for faults, and shortlist those that may do one job."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from memtend.core.records import Record
from memtend.core.text import printable
from memtend.core.wording import listed
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.dependants import Dangling, Dependants
from memtend.hosts.skills.files import DEAD_LINK, SkillFiles, text_in
from memtend.hosts.skills.recipe import PLAIN
from memtend.judge.choice import open_judge
from memtend.judge.finding import excerpt
from memtend.judge.skills.descriptions import Descriptions
from memtend.skills.incidents import failing
from memtend.skills.library import Library
from memtend.skills.readings import Readings
from memtend.store.counters import count_in, time_in
from memtend.store.judged import Judged
from memtend.text.secrets.find import redact

_NEW_FOR = timedelta(days=30)
_REPEATED = 2
_ERROR_CHARS = 120
_LISTED = 5


class Finding(Record, frozen=True):
    skill: str
    kind: str
    message: str
    fixable: bool = False
    """Whether `skills tidy` mends it with no model."""
    line: int | None = None
    """In its SKILL.md."""


class Overlap(Record, frozen=True):
    skills: tuple[str, str]
    score: float


class Checked(Record, frozen=True):
    findings: tuple[Finding, ...]
    overlaps: tuple[Overlap, ...]
    warnings: tuple[str, ...]


def check_skills(host: Host, now: datetime, name: str | None = None) -> Checked:
    """Check every live skill, or the one of this name. It only reads."""
    library = Library(host)
    wanted = None if name is None else library.find_live(name).name
    check = _Check(library, now)
    findings = sorted(check.findings(), key=lambda finding: finding.skill)
    return Checked(
        tuple(finding for finding in findings if wanted in (None, finding.skill)),
        tuple(pair for pair in shortlist(library) if wanted in (None, *pair.skills)),
        (*library.warnings, *(error.message for error in check.dependants.errors)),
    )


def shortlist(library: Library) -> list[Overlap]:
    """List the pairs that may do one job, best first. Of each, one at least may be rewritten."""
    live = [entry for entry in library.entries if entry.digest and not entry.is_archived]
    own = {at for at, entry in enumerate(live) if library.is_rewritable(entry)}

    def pairs() -> list[tuple[int, int, float]]:
        from memtend.judge.skills.overlap import Described, likely_pairs

        skills = [Described(entry.name, entry.description, text_in(entry.folder)) for entry in live]
        return [(a, b, round(score, 2)) for a, b, score in likely_pairs(skills, own, judge)]

    if not own:
        return []
    saved = Judged(library.host.cache / "skill-overlaps.json", list[tuple[int, int, float]])
    texts, judge = [(entry.name, entry.digest) for entry in live], open_judge()
    found = saved.recall((texts, sorted(own), judge.name), pairs)
    saved.save()
    return [Overlap((live[a].name, live[b].name), score) for a, b, score in found]


def _missing_skill(gone: Dangling) -> Finding:
    """Word a finding on the skill that holds the name, or else on the skill that is gone."""
    state, way_out = "does not exist", "Correct the name, or take it out."
    if gone.is_archived:
        state, way_out = "is archived", f"Name another, or run: memtend skills restore {gone.name}"
    if gone.by.is_skill:
        message = f"It names the skill {gone.name}, which {state}. {way_out}"
        return Finding(gone.by.name, "missing_skill", message, line=gone.line)
    message = f"The skill {gone.name} {state}, but {gone.by} names it. {way_out}"
    return Finding(gone.name, "missing_skill", message)


class _Check:
    def __init__(self, library: Library, now: datetime) -> None:
        self._library, self._now = library, now
        self._live = [entry for entry in library.entries if not entry.is_archived]
        self._files = SkillFiles(self._live, library.host.project)
        self._readings = Readings(library, self._files)
        self.dependants = Dependants(library.host, library.host_library, library.on_disk)
        self._descriptions = Descriptions(
            {entry.name: entry.description for entry in self._live},
            library.host_library.description_chars,
        )

    def findings(self) -> Iterator[Finding]:
        yield from self._clashes()
        yield from map(_missing_skill, self.dependants.dangling())
        for entry in self._live:
            yield from self._failing(entry)
            # What an update would overwrite is for its publisher to mend.
            if not self._library.host_library.installer(entry.name, entry.folder):
                if reason := self._library.host_library.why_dropped(entry):
                    yield Finding(entry.name, "unloaded", printable(reason))
                yield from self._of_text(entry)
                yield from self._of_files(entry)
                yield from self._never_used(entry)
        self._readings.save()

    def _clashes(self) -> Iterator[Finding]:
        library = self._library
        live = [entry for entry in library.on_disk if not entry.is_archived]
        holders: dict[str, Entry] = {}
        for entry in live:
            names = (
                library.names(entry) if library.host_library.has_unique_folders else [entry.name]
            )
            for name in dict.fromkeys(names):
                rival = holders.setdefault(name, entry)
                if rival is not entry and (library.is_local(entry) or library.is_local(rival)):
                    places = f"{library.place(rival)} and {library.place(entry)}"
                    message = f"The name {name} means both {places}. Rename or archive one."
                    yield Finding(entry.name, "name_clash", printable(message))
                    break

    def _of_text(self, entry: Entry) -> Iterator[Finding]:
        faults = self._readings.of(entry).faults
        for kind, message, line, is_fixable in faults:
            is_slimmed = kind == "too_long" and entry.kind == PLAIN
            is_fixable = (is_fixable or is_slimmed) and self._library.is_rewritable(entry)
            yield Finding(entry.name, kind, message, is_fixable, line)
        if entry.flaw and all(kind != "front_matter" for kind, *_ in faults):
            message = f"Mend its SKILL.md: {entry.flaw.message}."
            yield Finding(entry.name, "front_matter", message, line=entry.flaw.line)
        if hidden := self._descriptions.fault(entry.name, entry.description):
            yield Finding(entry.name, "description", hidden)

    def _of_files(self, entry: Entry) -> Iterator[Finding]:
        for link in self._files.dead(entry.folder, self._readings.of(entry).links):
            yield Finding(entry.name, "dead_link", DEAD_LINK.format(link), line=link.line)
        left = self._readings.unmentioned(entry)
        if left := [printable(path) for path in left if path not in self._borrowed]:
            way_out = "Say in SKILL.md when to use each, or remove it."
            message = f"Nothing mentions {listed(left, _LISTED)}. {way_out}"
            yield Finding(entry.name, "unmentioned_file", message)

    @cached_property
    def _borrowed(self) -> set[str]:
        """The paths that a skill names and does not have, and so may be another's."""
        return {
            path
            for entry in self._live
            for path in set(self._readings.of(entry).paths).difference(self._files.of(entry.folder))
        }

    def _failing(self, entry: Entry) -> Iterator[Finding]:
        found = failing(self._library, entry)
        if found and found.errors >= _REPEATED:
            error = excerpt(redact(found.error or "", self._library.secrets), _ERROR_CHARS)
            way_out = f"Mend it with: memtend skills heal {entry.name}"
            message = f"It failed {found.errors} times in a row: {error}. {way_out}"
            yield Finding(entry.name, "failing", message)

    def _never_used(self, entry: Entry) -> Iterator[Finding]:
        record = self._library.record(entry)
        if count_in(record, "use_count") or count_in(record, "view_count") or record.get("pinned"):
            return
        # With no record, as on a host that keeps none, its use is unknown.
        created = time_in(record, "created_at")
        if not created or record.get("last_used_at") or self._now - created < _NEW_FOR:
            return
        # A job's script or a binding may use it without being counted.
        if all(dependant.is_skill for dependant in self.dependants.of(entry)):
            way_out = f"If it is not needed: memtend skills delete {entry.name}"
            message = f"It was never used in {(self._now - created).days} days. {way_out}"
            yield Finding(entry.name, "never_used", message)
