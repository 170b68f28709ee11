"""Remember what the reviewer last saw of each thing that waits, to bind an approval to it."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from memtend.core.records import Record, load_record, save_record
from memtend.hosts.host import Host
from memtend.hosts.state import own_files


class _Sightings(Record, frozen=True):
    digests: dict[str, dict[str, str]]


def last_seen(host: Host, group: str) -> dict[str, str]:
    sightings = load_record(_path(host), _Sightings)
    return sightings.digests.get(group, {}) if sightings else {}


def last_in_view(host: Host, subsystem: str) -> dict[str, str]:
    """Give the digest that an approval of each staged write means, if it names none."""
    return last_seen(host, _listed(subsystem)) | last_seen(host, subsystem)


def remember_listed(
    host: Host, subsystem: str, digests: Mapping[str, str], waiting: Collection[str]
) -> None:
    """Save the digests of listed writes that the agent can amend. A diff outranks these."""
    gone = last_seen(host, _listed(subsystem)).keys() - set(waiting)
    remember(host, _listed(subsystem), shown=digests, gone=gone)


def _listed(subsystem: str) -> str:
    return f"{subsystem} listed"


def remember(
    host: Host,
    group: str,
    *,
    shown: Mapping[str, str] = {},
    noticed: Mapping[str, str] = {},
    gone: Collection[str] = (),
) -> None:
    """Save digests. One that was `shown` replaces any earlier one, and one `noticed` never does."""
    if not (shown or noticed or gone):
        return
    # If it cannot be saved, a later approval is compared with an older sight, which is safe.
    with suppress(OSError), own_files(host):
        sightings = load_record(_path(host), _Sightings) or _Sightings({})
        known = sightings.digests.get(group, {})
        merged = {
            key: value for key, value in {**noticed, **known, **shown}.items() if key not in gone
        }
        if merged != known:
            save_record(_path(host), _Sightings(sightings.digests | {group: merged}))


def undo_point(host: Host) -> Callable[[], None]:
    """Give a way to forget what is shown from now on, should it never reach the reviewer."""
    earlier = load_record(_path(host), _Sightings) or _Sightings({})

    def forget() -> None:
        with own_files(host):
            save_record(_path(host), earlier)

    return forget


def _path(host: Host) -> Path:
    return host.state / "sightings.json"
