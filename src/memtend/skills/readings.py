"""Read the faults and the links in a library's files. A file is read again only once it changes."""

import os
from contextlib import suppress

import msgspec

from memtend.core.errors import MemtendError
from memtend.hosts.library import Entry
from memtend.hosts.skills.catalog import stamp_of
from memtend.hosts.skills.files import SkillFiles
from memtend.hosts.skills.folders import ASSET_FOLDERS
from memtend.judge.skills.links import Link, links_in, paths_in, unmentioned
from memtend.skills.library import Library
from memtend.store.judged import Judged
from memtend.text.secrets.find import redact


class Reading(msgspec.Struct, frozen=True, array_like=True, gc=False):
    faults: tuple[tuple[str, str, int, bool], ...] = ()
    """Each with its kind, message and line, and whether a repair mends it."""
    links: tuple[Link, ...] = ()
    paths: tuple[str, ...] = ()
    """All that it names in a folder of assets, in code too."""


class Readings:
    def __init__(self, library: Library, files: SkillFiles) -> None:
        self._library = library
        self._texts = Judged(library.host.cache / "skill-readings.json", Reading)
        self._files = files
        self._unmentioned = Judged(library.host.cache / "skill-files.json", list[int])

    def of(self, entry: Entry) -> Reading:
        """Read a skill. One that cannot be read gives nothing: its entry says why."""
        with suppress(MemtendError):
            if entry.digest:
                return self._texts.recall((entry.digest,), lambda: self._read(entry))
        return Reading()

    def unmentioned(self, entry: Entry) -> list[str]:
        """Pick out the assets among a skill's files that none of its texts names."""
        if not (entry.digest and (files := self._files.of(entry.folder))):
            return []

        def positions() -> list[int]:
            assets = (path for path in files if path.partition("/")[0] in ASSET_FOLDERS)
            left = set(unmentioned(assets, self._files.texts(entry.folder)))
            return [at for at, path in enumerate(files) if path in left]

        stamps = [_stamp(f"{entry.folder}/{path}") for path in files]
        inputs = entry.digest, files, stamps
        found = self._unmentioned.recall(inputs, positions) if all(stamps) else positions()
        return [files[at] for at in found]

    def save(self) -> None:
        self._texts.save()
        self._unmentioned.save()

    def _read(self, entry: Entry) -> Reading:
        from memtend.judge.skills.faults import faults_in

        text, secrets = self._library.text_of(entry), self._library.secrets
        return Reading(
            tuple((f.kind, f.message, f.line, f.fixable) for f in faults_in(text, secrets)),
            tuple(link for link in links_in(text, ASSET_FOLDERS) if self._is_safe(str(link))),
            tuple(filter(self._is_safe, paths_in(text, ASSET_FOLDERS))),
        )

    def _is_safe(self, path: str) -> bool:
        return redact(path, self._library.secrets) == path


def _stamp(path: str) -> str:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""
