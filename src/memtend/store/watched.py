"""Tell which files drift watch follows, and hash them without holding any in memory."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import TEMPORARY_SUFFIX, read_bytes, write_atomically
from memtend.core.patterns import lazy_pattern
from memtend.core.records import FORMAT
from memtend.core.text import digest, readable
from memtend.hosts.host import Host
from memtend.hosts.skills.folders import NEVER_SCANNED, walk_folders

_REHASHED_BYTES = 256 * 1024
"""Up to this size, hashing a file costs about as much as looking its hash up."""
_CREDENTIAL_FILE = lazy_pattern(
    r"\.env(rc|[._-].*)?|.*\.(env|pem|key|p12|pfx|jks|keystore|kdbx|ppk)"
    r"|[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|(.*[._-])?(secrets?|credentials?|token|api[_-]?keys?|cookies)(\.(json|ya?ml|toml|ini|txt))?"
    r"|(client[_-]secret|service[_-]account).*\.json",
    re.IGNORECASE,
)
_TEMPLATES = (".example", ".sample", ".template", ".md")

as_text = readable.__wrapped__
"""`readable` without its cache, which would keep a skill's assets in memory."""


def root_holding(name: str, roots: Iterable[str]) -> str | None:
    """Find the folder of skills that a stored path is in."""
    return next((root for root in roots if name.startswith(f"{root}/")), None)


def is_watched(name: str, roots: Iterable[str] = ()) -> bool:
    """Tell whether a path in skills/ or these roots is watched. Bookkeeping is not."""
    if root := root_holding(name, roots):
        name = "skills" + name.removeprefix(root)
    *folders, file = name.split("/")
    is_hidden = file.startswith(".")
    is_backup = folders[1:2] in ([".curator_backups"], [".locks"]) and file != "SKILL.md"
    is_temporary = is_hidden and (".tmp." in file or file.endswith(TEMPORARY_SUFFIX))
    is_scanned = folders[:1] == ["skills"] and NEVER_SCANNED.isdisjoint(folders)
    is_bookkeeping = is_backup or (is_hidden and len(folders) == 1)
    return is_scanned and name.isprintable() and not (is_bookkeeping or is_temporary)


def is_credential_file(name: str) -> bool:
    """Tell whether it has a name that people keep out of git, as they do .env."""
    file = name.rpartition("/")[2]
    return bool(_CREDENTIAL_FILE.fullmatch(file)) and not file.endswith(_TEMPLATES)


def files_below(
    root: Path, without: Container[str] = ()
) -> Iterator[tuple[str, str, os.stat_result]]:
    """List each regular file: its name from `root`, its path and its status."""
    start = len(str(root)) + 1
    for folder, names in walk_folders(root, with_assets=True, without=without):
        for path in (os.path.join(folder, name) for name in names):
            if status := file_status(path):
                yield path[start:].replace(os.sep, "/"), path, status


def file_status(path: str | Path) -> os.stat_result | None:
    """Give the status of a regular file or a link to one, and None for anything else."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def identify(host: Host, path: str | Path, status: os.stat_result) -> str:
    """Give the file's hash. One that is too large or unreadable goes by its size and time."""
    if status.st_size <= limits.STATE_FILE_BYTES:
        with suppress(OSError):
            if status.st_size <= _REHASHED_BYTES:
                return hash_file(path)
            return _remembered_hash(host, path, status)
    return digest(f"{status.st_size} {status.st_mtime_ns}")


def files_watched(host: Host, roots: Iterable[str]) -> Iterator[tuple[str, str, os.stat_result]]:
    """List each watched file in these folders of skills: its stored path, path and status."""
    unwatched = host.library.unwatched()
    for root in roots:
        for inner, path, status in files_below(host.home / root, unwatched):
            if is_watched(name := f"{root}/{inner}", [root]):
                yield name, path, status


def hash_large_files(host: Host, roots: Iterable[str]) -> None:
    """Have the hash of each large file in these folders of skills ready for `identify`."""
    for _, path, status in files_watched(host, roots):
        if status.st_size > _REHASHED_BYTES:
            identify(host, path, status)


def hash_file(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size <= _REHASHED_BYTES:
            return digest(file.read())
        return hashlib.file_digest(file, "sha256").hexdigest()


def content(host: Host, name: str, key: str) -> bytes | None:
    """Read a file, if it still has this hash and the watch may show and copy it."""
    if is_credential_file(name):
        return None
    try:
        data = read_bytes(host.home / name, limits.DOCUMENT_BYTES)
    except MemtendError:
        return None
    return data if data is not None and digest(data) == key else None


def _remembered_hash(host: Host, path: str | Path, status: os.stat_result) -> str:
    """Hash it only if its stamp has changed. The inode names it, so that a move costs nothing."""
    memo = host.cache / "hashes" / f"{status.st_dev}-{status.st_ino}.v{FORMAT}"
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with suppress(OSError, ValueError):
        known, key = memo.read_text().split("\n")
        if known == stamp:
            return key
    # Within one tick of the file system's clock, it could change again and keep its stamp.
    tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
    is_settled = abs(time.time_ns() - status.st_ctime_ns) > tick
    key = hash_file(path)
    if is_settled and status.st_ino:
        with suppress(OSError):
            write_atomically(memo, f"{stamp}\n{key}".encode())
    return key
