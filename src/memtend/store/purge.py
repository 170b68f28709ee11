"""Erase from every file of ours the credentials that the agent's own files no longer hold.

A purged copy no longer matches its hash, so it can be read but never written back.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from memtend.core import limits
from memtend.core.files import TEMPORARY_SUFFIX, read_bytes, write_atomically
from memtend.hosts.host import Host
from memtend.hosts.secrets import certain_secrets, remember_confirmed
from memtend.hosts.staged import SUBSYSTEMS
from memtend.hosts.state import own_files
from memtend.store import copies, credentials, journal, ledger
from memtend.store.baseline import has_baseline, live_notes, live_skill_files, read_baseline
from memtend.store.credentials import Erasures, Watched, certain_in, erased, still_held, tag_of
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event
from memtend.store.pending import record_ids, record_path
from memtend.store.watched import file_status, is_credential_file
from memtend.text.secrets.find import PLACEHOLDER

# The other files hold no text, or else names and settings that must stay as they are.
_FILES_WITH_TEXT = (
    "audits/*",
    "choices.json",
    "evidence/*",
    "foreseen/*.v*",
    "proposals/*",
    "repairs/*/*/*",
    "repairs/*/choices.json",
    "runs/*",
    "tick.json",
    "tidy/*",
)


def purge(host: Host) -> int:
    """Erase the credentials that have left, and count them. Only the last step holds our lock.

    If it is interrupted, it is still due, and the next command does it again.
    """
    with copies.repacking(host):
        while copies.pack_some(host):
            pass
        # Under the lock no change is half landed, so what is gone now has really left.
        with own_files(host):
            watched = credentials.read_watched(host)
            staying = still_held(host, watched.held)
            packs = copies.packs_in(copies.pack_folder(host))
        env = certain_secrets(host)
        values = certain_in(_our_contents(host, packs), env)
        holders, accepted = _holders(host, env) if values or watched.confirmed else ({}, set())
        live = set[str]().union(*holders.values())
        in_accepted = {
            key: certain_in([copies.stored_copy(host, key) or b""], env) for key in accepted
        }
        for_reverts = sorted(key for key, held in in_accepted.items() if held - live)
        live.update(*in_accepted.values())
        erasures = dict.fromkeys(values - live, PLACEHOLDER) | watched.confirmed
        events = ledger.read_events(host) if erasures else []
        erasures = _without_names(host, erasures, events)
        spared = {*accepted, *(str(event.manifest) for event in events)}
        for pack in packs if erasures else ():
            _erase_in_pack(pack, erasures, spared)
        with own_files(host):
            if journal.journal_path(host).exists():
                return 0  # its rollback may need the exact copies
            remember_confirmed(
                host, [v for v in watched.confirmed if erasures.get(v) == PLACEHOLDER]
            )
            _erase_in_files(host, _unless_back(host, erasures, watched), spared)
            found = {path: list(map(tag_of, held & values)) for path, held in holders.items()}
            _note_done(host, watched, (staying, found), for_reverts)
    return len(erasures)


def _our_contents(host: Host, packs: Iterable[Path]) -> Iterator[bytes]:
    loose = (copies.copy_path(host, key) for key, _ in copies.loose_copies(host))
    for path in (*loose, *_other_files(host)):
        yield read_bytes(path, limits.STATE_FILE_BYTES) or b""
    for pack in packs:
        yield from copies.read_pack(pack).values()


def _other_files(host: Host) -> list[Path]:
    return [p for pattern in _FILES_WITH_TEXT for p in host.state.glob(pattern) if p.is_file()]


def _holders(host: Host, env: Collection[str]) -> tuple[dict[str, set[str]], set[str]]:
    """Give the credentials in each of the agent's files, and the keys of the accepted copies.

    Those copies count as live until an outside change to them is accepted, as a revert needs them.
    """
    paths = [
        *(document.path for document in host.documents.values()),
        *(record_path(host, kind, id_) for kind in SUBSYSTEMS for id_ in record_ids(host, kind)),
    ]
    accepted: dict[str, str] = {}
    if has_baseline(host):
        baseline = read_baseline(host)
        live = (*live_skill_files(host, baseline), *live_notes(host, baseline))
        paths += (host.home / file.name for file in live if not is_credential_file(file.name))
        accepted = baseline.files
    holders = {host.name_of(path): certain_in([_small(path)], env) for path in paths}
    return holders, {key for name, key in accepted.items() if not is_credential_file(name)}


def _small(path: Path) -> bytes:
    """Read a file of the agent's, unless it is an asset too large for the watch to copy."""
    status = file_status(path)
    is_small = status and status.st_size <= limits.PENDING_BYTES and os.access(path, os.R_OK)
    return path.read_bytes() if is_small else b""


def _without_names(host: Host, erasures: Erasures, events: Iterable[Event]) -> Erasures:
    """Drop each value that is part of a recorded path. It is a name, whatever it looks like."""
    names = set(read_baseline(host).skills) if erasures and has_baseline(host) else set()
    for event in events:
        names.update([event.target], (file.path for file in read_manifest(host, event).all_files))
    every_name = "\n".join(names)
    return {old: new for old, new in erasures.items() if old not in every_name}


def _unless_back(host: Host, erasures: Erasures, earlier: Watched) -> Erasures:
    """Drop each credential that was written again while we were looking."""
    held = still_held(host, credentials.read_watched(host).held)
    back = {tag for tags in held.values() for tag in tags}
    return {
        old: new
        for old, new in erasures.items()
        if old in earlier.confirmed or tag_of(old) not in back
    }


def _erase_in_pack(pack: Path, erasures: Erasures, spared: Collection[str]) -> None:
    held = copies.read_pack(pack)
    purged = {key: data if key in spared else erased(data, erasures) for key, data in held.items()}
    if purged != held:
        copies.write_pack(pack.parent, purged, replacing=pack)


def _erase_in_files(host: Host, erasures: Erasures, spared: Collection[str]) -> None:
    if not erasures:
        return
    loose = [
        copies.copy_path(host, key) for key, _ in copies.loose_copies(host) if key not in spared
    ]
    for path in (*loose, *_other_files(host)):
        data = path.read_bytes()
        if (purged := erased(data, erasures)) != data:
            write_atomically(path, purged)
    for path in host.state.rglob(f".*{TEMPORARY_SUFFIX}"):
        path.unlink(missing_ok=True)  # left by a crash
    shutil.rmtree(host.cache, ignore_errors=True)  # an index holds words in its own encoding


def _note_done(
    host: Host, done: Watched, held: Iterable[Mapping[str, list[str]]], spared: Iterable[str]
) -> None:
    """Watch what is still `held`, and all that was noted while the purge ran."""
    now = credentials.read_watched(host)
    tags = {path: set(tags) - set(done.held.get(path, ())) for path, tags in now.held.items()}
    for path, more in (item for some in held for item in some.items()):
        tags.setdefault(path, set()).update(more)
    confirmed = {old: new for old, new in now.confirmed.items() if old not in done.confirmed}
    staying = {path: sorted(found) for path, found in tags.items() if found}
    credentials.save_watched(host, Watched(staying, confirmed, tuple(spared)))
