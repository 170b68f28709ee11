"""Keep a model's answers on disk, by the hash of the question. No text is stored.

The file only grows, by records of one size that each carry a checksum. So readers take no lock,
and a torn or damaged record is just a miss.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtend.core.errors import MemtendError
from memtend.core.files import locked, open_private
from memtend.core.records import FORMAT

_KEY_BYTES = 16
_SAVED_EVERY = 2048


class RowCache:
    def __init__(self, folder: Path, fingerprint: str, width: int) -> None:
        self._path = folder / f"{fingerprint}.format{FORMAT}.rows"
        self._width = width
        self._record = np.dtype([("key", f"V{_KEY_BYTES}"), ("sum", "<u4"), ("row", "<f4", width)])
        self._places: dict[bytes, int] = {}
        self._indexed = 0

    def rows(
        self, questions: Sequence[str], answer: Callable[[list[int]], NDArray[np.float32]]
    ) -> NDArray[np.float32]:
        """Give a row for each question. `answer` gets the positions of the new ones, each once."""
        keys = [_key(question) for question in questions]
        rows, is_known = self._read(keys)
        first: dict[bytes, int] = {}
        origins = {n: first.setdefault(keys[n], n) for n in np.flatnonzero(~is_known).tolist()}
        new = list(first.values())
        for start in range(0, len(new), _SAVED_EVERY):
            batch = new[start : start + _SAVED_EVERY]
            rows[batch] = answer(batch)
            # A cache that cannot be written costs time, and nothing else.
            with suppress(OSError, MemtendError):
                self._append([keys[number] for number in batch], rows[batch])
        rows[list(origins)] = rows[list(origins.values())]
        return rows

    def _read(self, keys: list[bytes]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        try:
            count = self._path.stat().st_size // self._record.itemsize
            records = np.memmap(self._path, self._record, "r", shape=count) if count else None
        except (OSError, ValueError):
            records = None
        if records is None:
            return np.zeros((len(keys), self._width), np.float32), np.zeros(len(keys), np.bool_)
        if count < self._indexed:
            self._places, self._indexed = {}, 0
        # The last record of a key wins, as it replaces a damaged one.
        start = self._indexed
        self._places.update(zip(records["key"][start:].tolist(), range(start, count), strict=True))
        self._indexed = count
        found = np.array([self._places.get(key, 0) for key in keys], np.int64)
        rows = np.asarray(records["row"][found])
        is_ours = records["key"][found] == np.array(keys, self._record["key"])
        return rows, is_ours & (records["sum"][found] == _checksums(rows))

    def _append(self, keys: list[bytes], rows: NDArray[np.float32]) -> None:
        records = np.zeros(len(keys), self._record)
        records["key"], records["sum"], records["row"] = keys, _checksums(rows), rows
        with (
            locked(self._path.with_suffix(".lock")),
            open(self._path, "ab", opener=open_private) as file,
        ):
            rest_of_torn_record = bytes(-file.tell() % self._record.itemsize)
            file.write(rest_of_torn_record + records.tobytes())


def _key(question: str) -> bytes:
    return hashlib.sha256(question.encode(errors="surrogatepass")).digest()[:_KEY_BYTES]


def _checksums(rows: NDArray[np.float32]) -> Any:
    """Sum each row, and invert the sum so that a record of zeros does not pass."""
    return ~rows.view(np.uint32).sum(axis=1, dtype=np.uint32)
