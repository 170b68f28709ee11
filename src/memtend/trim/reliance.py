"""Tell whether a trim may rely on a skill, and note that it did, so that the skill stays."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import encode_record
from memtend.hosts.host import Host
from memtend.hosts.library import Entry, HiddenSkill, Library
from memtend.hosts.skills.catalog import read_catalog
from memtend.hosts.skills.reliance import Reliance, new_reliance_path
from memtend.store.counters import key_of, read_usage
from memtend.store.draft import Draft
from memtend.trim.leaving import leaving_skills
from memtend.trim.proposal import Item


class LiveSkills:
    """The skills as they are now, read once and only if an edit relies on one."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def why_unreliable(self, folder: Path) -> str | None:
        """Say why the agent could not turn to a skill, as words that follow its name."""
        if (skill := self._live.get(str(folder))) is None:
            return f"cannot be loaded: {self._host.title} does not search its folder"
        if skill in self._hidden:
            return f"cannot be loaded: {self._hidden[skill].reason.rstrip('.')}"
        return "is waiting to be deleted" if skill in self._leaving else None

    def relied_on(self, item: Item) -> list[Entry]:
        """List the skills that hold what an edit takes out of memory."""
        names = [survivor.reference for survivor in item.survivors if survivor.kind == "file"]
        names += [str(item.destination)] if item.moves_to_a_file else []
        paths = (self._host.home / name for name in names)
        folders = [
            path.parent if path.name == "SKILL.md" else path.parent.parent
            for path in paths
            if path.name == "SKILL.md" or path.parent.name == "references"
        ]
        return [self._live[f] for f in dict.fromkeys(map(str, folders)) if f in self._live]

    @cached_property
    def _library(self) -> Library:
        return self._host.library

    @cached_property
    def _live(self) -> dict[str, Entry]:
        skills = read_catalog(self._host, self._library)
        return {skill.folder: skill for skill in skills if not skill.is_archived}

    @cached_property
    def _hidden(self) -> dict[Entry, HiddenSkill]:
        return self._library.hidden(self._live.values())

    @cached_property
    def _leaving(self) -> set[Entry]:
        return leaving_skills(self._host, self._live.values())


def note_reliance(draft: Draft, skills: LiveSkills, items: Iterable[Item]) -> list[Entry]:
    """Note the skills that these edits rely on, as part of the draft's next event. Give them."""
    noted = []
    for item in items:
        if relied_on := skills.relied_on(item):
            reliance = Reliance(item.name, clock.now().date(), tuple(s.name for s in relied_on))
            draft.write(new_reliance_path(draft.host), encode_record(reliance))
            noted += relied_on
    return noted


def curator_warnings(host: Host, skills: Collection[Entry]) -> Iterator[str]:
    """Warn of each skill that the host may archive, as it knows nothing of a trim."""
    library = host.library
    with suppress(MemtendError):  # with damaged counters, it archives none
        usage = read_usage(Draft(host)) if skills else {}
        for skill in sorted(skills, key=lambda skill: skill.name):
            if library.may_archive(usage.get(key_of(usage, [skill.name, skill.folder_name]), {})):
                yield (
                    f"Memory now relies on the skill {skill.name}. memtend will not archive it, "
                    f"but {host.title}'s own curator may. "
                    f"To prevent that, run: memtend skills pin {skill.name}"
                )
