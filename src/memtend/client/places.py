"""The agents and projects that one panel can open. A request names one, and never a path."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.hosts.find import installed, locate
from memtend.hosts.host import Host
from memtend.hosts.staged import safe_label


class Place(Record, frozen=True):
    name: str
    """What `?profile=` takes."""
    label: str
    agent: str
    title: str
    home: str
    project: str | None
    is_profile: bool
    """It is of the installation that the server was started on."""

    @property
    def address(self) -> tuple[str, str, str | None]:
        return self.agent, self.home, self.project


class Places:
    """The server's own host, its siblings, and if it `looks_around` the machine's other agents."""

    def __init__(self, own: Host | None, *, looks_around: bool) -> None:
        self._own, self._looks_around = own, looks_around
        self._others: dict[str, Place] = {}

    def all(self) -> list[Place]:
        profiles = self._profiles()
        taken = {place.address for place in profiles}
        found = _installed(self._own) if self._looks_around else ()
        self._others = {place.name: place for place in found if place.address not in taken}
        return [*profiles, *self._others.values()]

    def named(self, name: str | None) -> Place | None:
        """Find a place, by default the server's own. Only a new name starts a search."""
        if not name:
            return _place_of("", self._own) if self._own else None
        place = self._others.get(name) or next(
            (p for p in self._profiles() if p.name == name), None
        )
        if place := place or next((p for p in self.all() if p.name == name), None):
            return place
        problem = f"There is no profile {safe_label(name)!r}."
        raise MemtendError("ERR_NOT_FOUND", problem, "GET /api/panel lists the profiles.")

    def _profiles(self) -> list[Place]:
        siblings = self._own.siblings() if self._own else {}
        return [_place_of(name, host) for name, host in siblings.items()]


def _place_of(name: str, host: Host) -> Place:
    project = str(host.project) if host.project else None
    label = host.project.name if host.project and name == "default" else name
    return Place(name, label, host.agent, host.title, str(host.location), project, True)


def _installed(own: Host | None) -> Iterator[Place]:
    """Give each agent's projects. One that knows of none is offered for the server's own."""
    for found in installed():
        projects: list[Path | None] = list(map(Path, found.projects))
        for project in projects or [own.project if own else None]:
            with suppress(MemtendError, OSError):  # its own commands say what is wrong with it
                place = _place_of("", locate(Path(found.home), found.agent, project=project))
                name = f"{place.agent}-{digest(repr(place.address))[:12]}"
                label = Path(place.project or place.home).name
                yield replace(place, name=name, label=label, is_profile=False)
