"""The two generations of Hermes, which read the same files differently, and which is installed."""

from collections.abc import Collection
from typing import Literal

from memtend.hosts.host import Host

Generation = Literal["0.19", "0.22"]
OLDER: Generation = "0.19"
NEWER: Generation = "0.22"
GENERATIONS = (OLDER, NEWER)


def possible_generations(host: Host) -> tuple[Generation, ...]:
    """The one that is installed, going by the modules that it has. Both if that is not known."""
    from memtend.hosts.hermes.hermes_python import known_source

    if (source := known_source(host)) is None:
        return GENERATIONS
    if (source / "hermes_yaml.py").is_file():
        return (NEWER,)
    is_between = (source / "hermes_cli" / "config_defaults.py").is_file()
    return GENERATIONS if is_between else (OLDER,)


def hermes_of(generations: Collection[Generation]) -> str:
    """Name the Hermes of which something is true, as the subject of a sentence."""
    if set(generations) == set(GENERATIONS):
        return "Hermes"
    return "Hermes 0.19" if OLDER in generations else "Hermes 0.22 or later"
