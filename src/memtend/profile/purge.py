"""Erase from every file of ours the credentials that the agent's own files no longer hold.

A purged copy no longer matches its hash, so it can be read but never written back.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from memtend.core import limits
from memtend.core.files import TEMPORARY_SUFFIX, read_bytes, write_atomically
from memtend.judge.secrets import PLACEHOLDER
from memtend.profile import journal, ledger
from memtend.profile.baseline import has_baseline, live_notes, live_skill_files, read_baseline
from memtend.profile.copies import (
    copy_path,
    loose_copies,
    pack_folder,
    pack_some,
    repacking,
    stored_copy,
)
from memtend.profile.credentials import (
    Erasures,
    Watched,
    certain_in,
    erased,
    read_watched,
    save_watched,
    still_held,
    tag_of,
)
from memtend.profile.draft import read_manifest
from memtend.profile.env_file import certain_secrets, remember_confirmed
from memtend.profile.home import STORES, Profile
from memtend.profile.ledger import Event
from memtend.profile.packs import packs_in, read_pack, write_pack
from memtend.profile.state import own_files
from memtend.profile.watched import file_status, is_credential_file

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
)


def purge(profile: Profile) -> int:
    """Give the number of credentials erased. Only the last, small part runs under our lock.

    If it is interrupted, it is still due, and the next command does it again.
    """
    with repacking(profile):
        while pack_some(profile):
            pass
        # Under the lock no change is half landed, so what is gone now has really left.
        with own_files(profile):
            watched = read_watched(profile)
            staying = still_held(profile, watched.held)
            packs = packs_in(pack_folder(profile))
        env = certain_secrets(profile)
        values = certain_in(_our_contents(profile, packs), env)
        holders, accepted = _holders(profile, env) if values or watched.confirmed else ({}, set())
        live = set[str]().union(*holders.values())
        in_accepted = {key: certain_in([stored_copy(profile, key) or b""], env) for key in accepted}
        for_reverts = sorted(key for key, held in in_accepted.items() if held - live)
        live.update(*in_accepted.values())
        erasures = dict.fromkeys(values - live, PLACEHOLDER) | watched.confirmed
        events = ledger.read_events(profile) if erasures else []
        erasures = _without_names(profile, erasures, events)
        spared = {*accepted, *(str(event.manifest) for event in events)}
        for pack in packs if erasures else ():
            _erase_in_pack(pack, erasures, spared)
        with own_files(profile):
            if journal.journal_path(profile).exists():
                return 0  # its rollback may need the exact copies
            remember_confirmed(
                profile, [v for v in watched.confirmed if erasures.get(v) == PLACEHOLDER]
            )
            _erase_in_files(profile, _unless_back(profile, erasures, watched), spared)
            found = {path: list(map(tag_of, held & values)) for path, held in holders.items()}
            _note_done(profile, watched, (staying, found), for_reverts)
    return len(erasures)


def _our_contents(profile: Profile, packs: Iterable[Path]) -> Iterator[bytes]:
    loose = (copy_path(profile, key) for key, _ in loose_copies(profile))
    for path in (*loose, *_other_files(profile)):
        yield read_bytes(path, limits.STATE_FILE_BYTES) or b""
    for pack in packs:
        yield from read_pack(pack).values()


def _other_files(profile: Profile) -> list[Path]:
    return [p for pattern in _FILES_WITH_TEXT for p in profile.state.glob(pattern) if p.is_file()]


def _holders(profile: Profile, env: Collection[str]) -> tuple[dict[str, set[str]], set[str]]:
    """Give the credentials in each of the agent's files, and the keys of the accepted copies.

    Those copies count as live until an outside change to them is accepted, as a revert needs them.
    """
    paths = [*map(profile.memory_path, STORES), *profile.home.glob("pending/*/*.json")]
    accepted: dict[str, str] = {}
    if has_baseline(profile):
        baseline = read_baseline(profile)
        live = (*live_skill_files(profile, baseline), *live_notes(profile, baseline))
        paths += (profile.home / file.name for file in live if not is_credential_file(file.name))
        accepted = baseline.files
    holders = {profile.name_of(path): certain_in([_small(path)], env) for path in paths}
    return holders, {key for name, key in accepted.items() if not is_credential_file(name)}


def _small(path: Path) -> bytes:
    """Read a file of the agent's, unless it is an asset too large for the watch to copy."""
    status = file_status(path)
    is_small = status and status.st_size <= limits.PENDING_BYTES and os.access(path, os.R_OK)
    return path.read_bytes() if is_small else b""


def _without_names(profile: Profile, erasures: Erasures, events: Iterable[Event]) -> Erasures:
    """Drop each value that is part of a recorded path. It is a name, whatever it looks like."""
    names = set(read_baseline(profile).skills) if erasures and has_baseline(profile) else set()
    for event in events:
        names.update(
            [event.target], (file.path for file in read_manifest(profile, event).all_files)
        )
    every_name = "\n".join(names)
    return {old: new for old, new in erasures.items() if old not in every_name}


def _unless_back(profile: Profile, erasures: Erasures, earlier: Watched) -> Erasures:
    """Drop each credential that was written again while we were looking."""
    held = still_held(profile, read_watched(profile).held)
    back = {tag for tags in held.values() for tag in tags}
    return {
        old: new
        for old, new in erasures.items()
        if old in earlier.confirmed or tag_of(old) not in back
    }


def _erase_in_pack(pack: Path, erasures: Erasures, spared: Collection[str]) -> None:
    copies = read_pack(pack)
    purged = {
        key: data if key in spared else erased(data, erasures) for key, data in copies.items()
    }
    if purged != copies:
        write_pack(pack.parent, purged, replacing=pack)


def _erase_in_files(profile: Profile, erasures: Erasures, spared: Collection[str]) -> None:
    if not erasures:
        return
    loose = [copy_path(profile, key) for key, _ in loose_copies(profile) if key not in spared]
    for path in (*loose, *_other_files(profile)):
        data = path.read_bytes()
        if (purged := erased(data, erasures)) != data:
            write_atomically(path, purged)
    for path in profile.state.rglob(f".*{TEMPORARY_SUFFIX}"):
        path.unlink(missing_ok=True)  # left by a crash
    shutil.rmtree(profile.cache, ignore_errors=True)  # an index holds words in its own encoding


def _note_done(
    profile: Profile, done: Watched, held: Iterable[Mapping[str, list[str]]], spared: Iterable[str]
) -> None:
    """Watch what is still `held`, and all that was noted while the purge ran."""
    now = read_watched(profile)
    tags = {path: set(tags) - set(done.held.get(path, ())) for path, tags in now.held.items()}
    for path, more in (item for some in held for item in some.items()):
        tags.setdefault(path, set()).update(more)
    confirmed = {old: new for old, new in now.confirmed.items() if old not in done.confirmed}
    staying = {path: sorted(found) for path, found in tags.items() if found}
    save_watched(profile, Watched(staying, confirmed, tuple(spared)))
