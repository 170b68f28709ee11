import os
import threading

import pytest

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import locked, read_bytes, write_atomically
from memtend.core.records import Record, load_record, save_record


class Note(Record, frozen=True):
    some_text: str


def test_a_write_keeps_the_mode_and_the_symlink(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_new_files_folders_and_locks_to_the_owner_of_the_folder(tmp_path):
    folder = tmp_path / "agent"
    folder.mkdir()
    os.chown(folder, 1234, 1234)
    write_atomically(folder / "a" / "b", b"x")
    with locked(folder / "lock"):
        assert {path.stat().st_uid for path in folder.rglob("*")} == {1234}


def test_a_pipe_is_refused_instead_of_read_forever(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(MemtendError, match="not a regular file"):
        read_bytes(tmp_path / "pipe", 10)


def test_a_lock_that_is_never_released_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    codes = []

    def contend():
        try:
            with locked(tmp_path / "lock"):
                codes.append("entered")
        except MemtendError as error:
            codes.append(error.code)

    with locked(tmp_path / "lock"):
        thread = threading.Thread(target=contend)
        thread.start()
        thread.join()
    assert codes == ["ERR_LOCKED"]


def test_a_record_carries_its_format_and_a_newer_one_is_refused(tmp_path):
    path = tmp_path / "note.json"
    save_record(path, Note("hi"))
    assert load_record(path, Note) == Note("hi")
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(MemtendError, match="format 2"):
        load_record(path, Note)
