"""A session's durable log of operations, in memhtml's format, which admits no key of ours."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.corpus.folder_lock import folder_lock
from memtend.corpus.operations import Operation
from memtend.corpus.store import Corpus

STALE_SECONDS = 30
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


class Log(
    msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, forbid_unknown_fields=True
):
    id: str
    base_sha: str
    ref: str
    ops: tuple[Operation, ...]
    pending: str | None = None
    """A commit of these operations that the ref may or may not have reached."""


def is_session_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def log_path(corpus: Corpus, session: str) -> Path:
    return corpus.sessions / f"{session}.json"


def read_log(corpus: Corpus, session: str) -> Log | None:
    path = log_path(corpus, session)
    data = read_bytes(path, limits.STATE_FILE_BYTES)
    try:
        return None if data is None else msgspec.json.decode(data, type=Log)
    except (ValueError, RecursionError) as error:
        cause = "decode" if isinstance(error, msgspec.ValidationError) else "parse"
        problem = f"{path} is damaged: {error}."
        raise session_error(cause, problem, "Mend it, or move it aside.") from None


def write_log(corpus: Corpus, log: Log) -> None:
    corpus.prepare(corpus.sessions)
    text = msgspec.json.format(msgspec.json.encode(log), indent=2)
    write_atomically(log_path(corpus, log.id), text + b"\n")


def session_lock(corpus: Corpus, session: str) -> AbstractContextManager[None]:
    busy = session_error(
        "locked",
        f"Another process is working on {session}.",
        f"Wait for it. A lock that memhtml left lapses after {STALE_SECONDS} seconds.",
    )
    path = corpus.prepare(corpus.sessions) / f"{session}.lock"
    return folder_lock(corpus, path, STALE_SECONDS, 0, busy)


def session_error(cause: str, message: str, *suggestions: str) -> MemtendError:
    return MemtendError("ERR_STORAGE", f"session.{cause}: {message}", *suggestions)
