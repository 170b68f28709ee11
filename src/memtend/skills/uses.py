"""Say what depends on one skill."""

from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.hosts.skills.dependants import Dependant, Dependants
from memtend.skills.library import Library


class Uses(Record, frozen=True):
    name: str
    dependants: tuple[Dependant, ...]
    warnings: tuple[str, ...]
    """One for each place that could not be read, and may hold more."""


def uses_of(host: Host, name: str) -> Uses:
    library = Library(host)
    entry, dependants = library.find(name), Dependants(host, library.host_library, library.on_disk)
    found = dependants.of(entry)
    return Uses(entry.name, found, tuple(error.message for error in dependants.errors))
