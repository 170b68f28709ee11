"""Exact copies of what we changed, named by their hash. Rollback, undo and recall read them."""

from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.files import copy_owner, make_folder, open_private, read_bytes, write_atomically
from memtend.core.records import FORMAT
from memtend.core.text import digest
from memtend.profile.home import Profile


def copy_path(profile: Profile, key: str) -> Path:
    # The version is in the name, so that the content stays a plain backup.
    return profile.state / "copies" / f"{Path(key).name}.v{FORMAT}"


def save_copy(profile: Profile, key: str, data: bytes) -> None:
    if stored_copy(profile, key) != data:
        write_atomically(copy_path(profile, key), data)


def jot_copy(profile: Profile, key: str, data: bytes) -> None:
    """Save without waiting for the disk, for copies by the hundred. A torn one fails its hash."""
    path = copy_path(profile, key)
    with suppress(FileExistsError, PermissionError):  # a read-only profile can still be read
        make_folder(path.parent)
        with open(path, "xb", opener=open_private) as file:
            file.write(data)
        copy_owner(path.parent, path)


def stored_copy(profile: Profile, key: str) -> bytes | None:
    """The copy as it is now, perhaps with a secret purged from it. For reading only."""
    return read_bytes(copy_path(profile, key), limits.STATE_FILE_BYTES)


def exact_copy(profile: Profile, key: str) -> bytes | None:
    """The copy if it still matches its hash. Only this may be written back."""
    data = stored_copy(profile, key)
    return data if data is not None and digest(data) == key else None
