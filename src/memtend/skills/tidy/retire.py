"""Find the unused skills that only the owner may archive."""

from datetime import datetime
from typing import NamedTuple

from memtend.hosts.library import Entry
from memtend.hosts.skills.dependants import Dependants
from memtend.skills.ageing import ages, is_ours, last_use
from memtend.skills.library import Library
from memtend.skills.settings import read_policy
from memtend.store.counters import ARCHIVED_FROM, count_in


class Idle(NamedTuple):
    entry: Entry
    days: int
    was_used: bool
    named_by: tuple[str, ...] = ()
    """The other idle skills that name it. They are all in the same list."""


def idle_skills(library: Library, now: datetime) -> list[Idle]:
    """List the skills to ask the owner about. Raises if it cannot tell what is used or needed.

    Those are the unused ones that the sweep leaves for their author, or because they name one
    another. Bundled and hub skills are the host's to remove.
    """
    if library.host_library.usage_file is None:
        return []
    for error in (library.usage_error, *library.host_library.installer_errors()):
        if error:
            raise error
    unused = _unused(library, now)
    if not unused:
        return []
    dependants = Dependants(library.host, library.host_library, library.on_disk).checked()
    needs = {name: dependants.of(idle.entry) for name, idle in unused.items()}
    offered = {
        name
        for name, idle in unused.items()
        if all(by.is_skill for by in needs[name]) and (needs[name] or not ages(library, idle.entry))
    }
    named: dict[str, list[str]] = {}
    for name in offered:
        for by in needs[name]:
            named.setdefault(by.name, []).append(name)
    # A skill that stays keeps those that it names, and they keep those that they name.
    staying = list(named.keys() - offered)
    while staying:
        kept = offered.intersection(named.get(staying.pop(), ()))
        offered -= kept
        staying += kept
    return [
        unused[name]._replace(named_by=tuple(dict.fromkeys(by.name for by in needs[name])))
        for name in sorted(offered)
    ]


def _unused(library: Library, now: datetime) -> dict[str, Idle]:
    limit, unused = read_policy(library.config).archive_after, {}
    for entry in library.entries:
        record = library.record(entry)
        # If the host restored a skill, it did not reset its age.
        if entry.is_archived or record.get(ARCHIVED_FROM) or not is_ours(library, entry):
            continue
        if (last := last_use(entry, record)) is None or now - last < limit:
            continue
        skill = library.skill(entry)
        if not (skill.pinned or skill.pending):
            was_used = any(count_in(record, count) for count in ("use_count", "view_count"))
            was_used = was_used or any(map(record.get, ("last_used_at", "last_viewed_at")))
            unused[entry.name] = Idle(entry, (now - last).days, was_used)
    return unused
