"""List the projects that Claude Code has been run in."""

import json
import os
from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.hosts.checkout import git_root
from memtend.hosts.claude.config import read_record

_TRANSCRIPTS_TRIED = 3


def known_projects(home: Path) -> list[Path]:
    """List the top folder of each that still exists. A run with --print is only in a transcript."""
    record = read_record(home)
    recorded = record.get("projects") if isinstance(record, dict) else None
    names = list(recorded) if isinstance(recorded, dict) else []
    for project in home.glob("projects/*/"):
        transcripts = sorted(project.glob("*.jsonl"))[:_TRANSCRIPTS_TRIED]
        names.append(next(filter(None, map(_started_in, transcripts)), ""))
    folders = (Path(os.path.realpath(n)) for n in names if os.path.isabs(n) and os.path.isdir(n))
    return sorted({git_root(folder) or folder for folder in folders})


def _started_in(transcript: Path) -> str | None:
    with suppress(OSError), transcript.open("rb") as file:
        for line in file.read(limits.DOCUMENT_BYTES).splitlines():
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                return str(json.loads(line)["cwd"])
    return None
