"""Run a model's script in Monty, a Python with no file, network or process of its own.

The script sees the records in memory as files, and nothing of the host.
"""

import posixpath
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from pydantic_monty import (
    NOT_HANDLED,
    Monty,
    MontyComplete,
    MontyCrashedError,
    MontyError,
    MontyFileHandle,
    MontyRuntimeError,
    ScanEntry,
    StatResult,
)

from memtend.core import limits
from memtend.core.records import Record
from memtend.corpus import head_edit
from memtend.corpus.batch import Batch

_TIMED_OUT = 124
_OUTPUT_CHARS = 12_000
_HOST_CALLS = 10_000_000
_GRACE_SECONDS = 2
MOUNT = "/mnt/memhtml"
_MATCHES = 500


class Finished(Record, frozen=True):
    exit_code: int
    stdout: str
    stderr: str
    duration_ms: int
    timed_out: bool


class ScriptFiles:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._written = 0
        self.changed: dict[str, str | None] = {}

    def helpers(self) -> dict[str, Callable[..., object]]:
        """Give the script's built-ins. They only edit files, so all is harvested in one way."""

        def edit(splice: Callable[..., str]) -> Callable[..., int]:
            return lambda path, *values: self.write(path, splice(self.read(path), *values))

        def link(splice: Callable[[str, str, str], str]) -> Callable[..., int]:
            return edit(lambda html, rel, href: splice(html, rel, "/" + href.lstrip("/")))

        return {
            "records": self.records,
            "read": self.read,
            "grep": self.grep,
            "put": self.write,
            "archive": lambda path: self.move(path, self._batch.archive_slot(_inside(path))),
            "move": self.move,
            "link": link(head_edit.add_link),
            "unlink": link(head_edit.cut_link),
            "label": edit(head_edit.add_entity),
            "unlabel": edit(head_edit.cut_entity),
        }

    def records(self, prefix: str = "") -> list[dict[str, object]]:
        """List the records as they were when the script started."""
        return [
            {
                "path": m.path,
                "title": m.title,
                "claim": m.statement,
                "memoryType": m.memory_type,
                "archived": m.archived,
                "tags": list(m.tags),
                "entities": list(m.entities),
                "links": [{"rel": edge.rel, "href": edge.href} for edge in m.links],
            }
            for m in self._batch.memories()
            if m.path.startswith(prefix.lstrip("/"))
        ]

    def grep(self, text: str, prefix: str = "") -> list[str]:
        """Find files by plain text. A pattern could keep the host busy beyond any time limit."""
        needle, start = text.lower(), prefix.lstrip("/")
        paths = (path for path in self._paths() if path.startswith(start))
        return sorted(path for path in paths if needle in self.read(path).lower())[:_MATCHES]

    def read(self, path: object) -> str:
        if (text := self._text(_inside(path))) is None:
            raise FileNotFoundError(f"No such file: {path}")
        return text

    def write(self, path: object, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError("a file holds text")
        self._written += len(text) + len(str(path))
        if self._written > limits.SCRIPT_WRITTEN_CHARS:
            raise OSError(f"A script may write {limits.SCRIPT_WRITTEN_CHARS:,} characters.")
        self.changed[_inside(path)] = text
        return len(text)

    def remove(self, path: object) -> None:
        self.read(path)
        self.changed[_inside(path)] = None
        if not self._batch.get(_inside(path)):
            del self.changed[_inside(path)]

    def move(self, path: object, to: object) -> str:
        if self._text(_inside(to)) is not None:
            raise FileExistsError(f"File exists: {to}")
        self.write(to, self.read(path))
        self.remove(path)
        return _inside(to)

    def __call__(
        self, *, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], **_: Any
    ) -> Any:
        """Answer pathlib, os and open(). Whatever is not listed here is denied."""
        if not name.startswith(("Path.", "open")):
            return {"os.getenv": None, "os.environ": {}}.get(name, NOT_HANDLED)
        path, *values = args
        answers: dict[str, Callable[[], object]] = {
            "open": lambda: self._open(path, values[0]),
            "Path.read_text": lambda: self.read(path),
            "Path.read_bytes": lambda: self.read(path).encode(),
            "Path.write_text": lambda: self.write(path, values[0]),
            "Path.write_bytes": lambda: self.write(path, values[0].decode()),
            "Path.append_text": lambda: self._append(path, values[0]),
            "Path.unlink": lambda: self.remove(path),
            "Path.rename": lambda: PurePosixPath(MOUNT, self.move(path, values[0])),
            "Path.mkdir": lambda: None,
            "Path.is_symlink": lambda: False,
            "Path.is_file": lambda: self._is_file(path),
            "Path.is_dir": lambda: len(self._scan(path, 1)) > 1,
            "Path.exists": lambda: self._is_file(path) or len(self._scan(path, 1)) > 1,
            "Path.iterdir": lambda: [path / entry.path for entry in self._scan(path, 1)[1:]],
            "Path.scan": lambda: self._scan(path, kwargs.get("max_depth")),
            "Path.stat": lambda: StatResult.file_stat(len(self.read(path).encode())),
            "Path.resolve": lambda: posixpath.normpath(path),
            "Path.absolute": lambda: str(path),
        }
        return answers[name]() if name in answers else NOT_HANDLED

    def _text(self, path: str) -> str | None:
        if path in self.changed:
            return self.changed[path]
        memory = self._batch.get(path)
        return memory.html if memory else None

    def _paths(self) -> list[str]:
        seeded = (m.path for m in self._batch.memories() if m.path not in self.changed)
        return [*seeded, *(path for path, text in self.changed.items() if text is not None)]

    def _is_file(self, path: object) -> bool:
        return _is_mounted(path) and self._text(_inside(path)) is not None

    def _open(self, path: PurePosixPath, mode: str) -> MontyFileHandle:
        if "w" in mode or ("a" in mode and not self._is_file(path)):
            self.write(path, "")
        self.read(path)
        return MontyFileHandle(str(path), mode)

    def _append(self, path: object, text: str) -> int:
        self.write(path, self.read(path) + text)
        return len(text)

    def _scan(self, folder: object, depth: int | None) -> list[ScanEntry]:
        if not _is_mounted(folder):
            return []
        prefix, is_folder = f"{_inside(folder)}/".lstrip("/"), {"": True}
        for path in (path for path in self._paths() if path.startswith(prefix)):
            parts = path[len(prefix) :].split("/")
            for end in range(1, len(parts[:depth]) + 1):
                is_folder["/".join(parts[:end])] = end < len(parts)
        return [
            ScanEntry(name, is_dir, not is_dir, False) for name, is_dir in sorted(is_folder.items())
        ]


def run_script(
    script: str, files: ScriptFiles, seconds: float, redact: Callable[[str], str]
) -> Finished:
    """Run a script over the files. What it prints is passed through `redact` before it is cut."""
    started, printed = time.monotonic(), defaultdict[str, str](str)

    def collect(stream: str, text: str) -> None:
        printed[stream] += text[: 2 * _OUTPUT_CHARS - len(printed[stream])]

    def shown(stream: str) -> str:
        text = redact(printed[stream])
        is_whole = len(printed[stream]) < _OUTPUT_CHARS
        return text if is_whole else f"{text[:_OUTPUT_CHARS]}\n[output cut]"

    status, complaint = 0, ""
    try:
        with (
            Monty(request_timeout=seconds + _GRACE_SECONDS) as pool,
            pool.checkout(
                limits={
                    "max_feed_duration_secs": seconds,
                    "max_memory": limits.SCRIPT_MEMORY_BYTES,
                    "max_suspensions": _HOST_CALLS,
                },
                os_policy={"sleep": "zero"},
            ) as session,
        ):
            step = session.feed_start(
                script, external_lookup=files.helpers(), print_callback=collect, os=files, cwd=MOUNT
            )
            # Monty's own clock stops while we answer a call, so ours is read between calls.
            while not isinstance(step, MontyComplete) and time.monotonic() - started < seconds:
                step = step.resume_auto()
            status = 0 if isinstance(step, MontyComplete) else _TIMED_OUT
    except MontyError as error:
        is_late = time.monotonic() - started >= seconds
        status = _TIMED_OUT if is_late else 1
        if not isinstance(error, MontyCrashedError):
            complaint = error.display() if isinstance(error, MontyRuntimeError) else str(error)
    if status == _TIMED_OUT:
        complaint = f"The script was stopped after {seconds:g} seconds."
    elapsed = round((time.monotonic() - started) * 1000)
    stderr = shown("stderr") + redact(complaint)[-_OUTPUT_CHARS // 4 :]
    return Finished(status, shown("stdout"), stderr, elapsed, status == _TIMED_OUT)


def _is_mounted(path: object) -> bool:
    return f"{posixpath.normpath(str(path))}/".startswith(f"{MOUNT}/")


def _inside(path: object) -> str:
    """Give the record's path. A helper is given just that, and pathlib one below the mount."""
    text = path.path if isinstance(path, MontyFileHandle) else str(path)
    if isinstance(path, str) and not _is_mounted(text):
        text = f"{MOUNT}/{text}"
    if not _is_mounted(text):
        raise PermissionError(f"Only {MOUNT} exists here: {text[:200]}")
    return posixpath.normpath(text)[len(MOUNT) + 1 :]
