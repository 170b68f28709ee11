"""Warn of whom else a change to skills reaches: a team, or the owner's other projects."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from memtend.core.text import printable
from memtend.gate.cautions import Caution
from memtend.hosts.checkout import team_notice, tracked
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.skills.library import Library


def shared_with_team(host: Host, paths: Iterable[Path]) -> set[Path]:
    """Pick the files that git tracks. A host with no project has no team."""
    return tracked(paths) if host.project else set()


def audience_cautions(
    library: Library, heir: Path | None, leaving: Sequence[Entry], changed: Collection[Path]
) -> Iterator[Caution]:
    """Give the warnings on a change. `heir` is the folder that it writes, if it writes one."""
    host = library.host
    if host.project is None:
        return
    shared = shared_with_team(host, [*changed, *(entry.path for entry in leaving)])
    if names := sorted(_name(host, path) for path in shared):
        yield Caution("team", team_notice(names))
    for entry in leaving:
        messages = [*_of_places(library, entry, heir), *_of_leftovers(library, entry)]
        if heir:
            messages += _of_teams(library, entry, heir, shared)
        yield from (Caution("audience", printable(message)) for message in messages)


def _of_places(library: Library, entry: Entry, heir: Path | None) -> Iterator[str]:
    reach = library.host_library.reach
    was = reach(Path(entry.folder))
    if heir and reach(heir).covers(was):
        return
    instead = f", where {heir.name} is not offered. To keep it there, merge into it" if heir else ""
    if was.folder is None:
        yield f"{entry.name} would also leave your other projects and agents{instead}."
    elif heir:
        yield f"{entry.name} would leave parts of {was.folder}{instead}."


def _of_teams(library: Library, entry: Entry, heir: Path, shared: set[Path]) -> Iterator[str]:
    # A new heir beside the team's skills is the team's once it is committed.
    is_new_in_project = not heir.exists() and library.host_library.reach(heir).folder
    is_heir_shared = heir / entry.path.name in shared
    if entry.path in shared and not is_heir_shared:
        loss = f"The team would lose {entry.name}, as git does not track {heir.name}."
        yield f"{loss} Commit the two together." if is_new_in_project else loss
    elif is_heir_shared and entry.path not in shared:
        yield f"{entry.name} is not in git, and its text would go into {heir.name}, which is."


def _of_leftovers(library: Library, entry: Entry) -> Iterator[str]:
    for link in library.host_library.links_to(entry.folder):
        place = _name(library.host, Path(link))
        yield f"{place} is a link to {entry.name}, and would lead nowhere."
    for other in library.on_disk:
        if other.name == entry.name and other != entry and not other.is_archived:
            yield f"The name {entry.name} would stay in use, for {library.place(other)}."


def _name(host: Host, path: Path) -> str:
    return printable(host.short_name(host.name_of(path)))
