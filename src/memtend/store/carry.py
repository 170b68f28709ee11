"""Move a folder to another file system, so that a crash leaves it whole in one of the two places.

The folder steps aside, is copied to a folder beside its target, and that takes the target's name.
While the copy has not taken it, the original is the one that counts.
"""

import errno
import os
import shutil
from pathlib import Path

from memtend.core.files import PRIVATE_FOLDER, copy_owner, move_folder, sync_folder
from memtend.core.text import digest


def move_or_carry(source: Path, target: Path) -> None:
    """Move a folder. After a failure, `settle_carry` with the same two paths clears up."""
    try:
        move_folder(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _carry(source, target)


def settle_carry(source: Path, target: Path) -> None:
    """Finish a move whose copy has arrived, and take back any other."""
    original, copy = _stations(source, target)
    if copy.exists():
        if original.exists():
            move_folder(original, source)
        _remove(copy)
    elif original.exists():
        _remove(original)


def _carry(source: Path, target: Path) -> None:
    original, copy = _stations(source, target)
    copy.mkdir(PRIVATE_FOLDER)
    sync_folder(copy.parent)
    move_folder(source, original)
    shutil.copytree(original, copy, symlinks=True, copy_function=_copy_file, dirs_exist_ok=True)
    for folder, _, _ in os.walk(copy):
        copy_owner(original / Path(folder).relative_to(copy), Path(folder))
        sync_folder(Path(folder))
    move_folder(copy, target)
    _remove(original)


def _stations(source: Path, target: Path) -> tuple[Path, Path]:
    key = digest(os.fsencode(f"{source} {target}"))[:12]
    return source.with_name(f".{key}.leaving"), target.with_name(f".{key}.arriving")


def _copy_file(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    with open(target, "rb+") as file:
        os.fsync(file.fileno())
    copy_owner(Path(source), Path(target))
    shutil.copystat(source, target)


def _remove(folder: Path) -> None:
    for inner, _, _ in os.walk(folder):
        if not os.access(inner, os.W_OK):
            os.chmod(inner, PRIVATE_FOLDER)
    shutil.rmtree(folder)
