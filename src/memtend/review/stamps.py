"""Cheap marks that change whenever the files behind an answer do, so that it can be remembered."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from memtend.corpus.store import Corpus
from memtend.profile.config import config_path, read_config_or_defaults
from memtend.profile.documents import NOTE_FOLDERS, walk_folders
from memtend.profile.home import STORES, Profile
from memtend.profile.ledger import head_path, ledger_path
from memtend.profile.pending import Subsystem

_SETTLED_NS = 20_000_000
"""A file this young could change again within one tick of the file system's clock."""


def of_memory(profile: Profile) -> int:
    """The two files, and the settings and credentials by which they are read."""
    return _stamp([*map(profile.memory_path, STORES), config_path(profile), profile.home / ".env"])


def of_notes(profile: Profile) -> int:
    files = _files_below(profile.home / name for name in NOTE_FOLDERS)
    return _stamp(file for file in files if not file.endswith(".lock"))


def of_skills(profile: Profile) -> int:
    external = read_config_or_defaults(profile).external_skill_folders()
    books = [profile.skills / ".hub" / "lock.json", profile.home / "cron" / "jobs.json"]
    return _stamp([*books, *_files_below([profile.skills, profile.archive, *external])])


def of_queue(profile: Profile, subsystem: Subsystem) -> int:
    return _stamp(_files_below([profile.home / "pending" / subsystem, profile.state / "evidence"]))


def of_decisions(profile: Profile) -> int:
    return _stamp([ledger_path(profile), head_path(profile), profile.state / "choices.json"])


def of_audits(profile: Profile) -> int:
    return _stamp(_files_below([profile.state / "audits"]))


def of_corpus(corpus: Corpus) -> int:
    return hash(corpus.git.text("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads"))


def _files_below(roots: Iterable[Path]) -> Iterator[str]:
    for root in roots:
        for folder, names in walk_folders(root, with_assets=True):
            yield from (f"{folder}{os.sep}{name}" for name in names)


def _stamp(paths: Iterable[str | Path]) -> int:
    marks: list[object] = []
    now = time.time_ns()
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            marks.append(path)
            continue
        marks.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        if abs(now - status.st_ctime_ns) < _SETTLED_NS:
            marks.append(now)
    return hash(tuple(marks))
