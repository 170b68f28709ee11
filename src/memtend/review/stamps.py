"""Make cheap stamps that change when the files behind an answer do, so that it can be cached."""

import os
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.corpus.store import Corpus
from memtend.gate.opinions import opinions_path
from memtend.hosts.host import Host
from memtend.hosts.skills.folders import walk_folders
from memtend.hosts.skills.reliance import reliance_paths
from memtend.hosts.staged import SUBSYSTEMS, Subsystem
from memtend.store.ledger import Event, head_path, ledger_path, newest_first

_TICK_NS = 20_000_000
"""A file this young could change again within one tick of the file system's clock."""
_EVENTS_READ = 200
_listings: dict[tuple[Path, ...], tuple[list[str], int]] = {}


def of_memory(host: Host) -> int:
    """Stamp the documents, and the settings and credentials by which they are read."""
    documents = (document.path for document in host.documents.values())
    return _stamp(filter(None, [*documents, host.settings().path, host.env_file]))


def of_notes(host: Host) -> int:
    return _below(*(host.home / name for name in host.note_folders))


def of_skills(host: Host) -> int:
    library = host.library
    roots = library.roots()
    return hash((_stamp(library.side_files()), _below(*roots, host.archive) if roots else 0))


def of_dependants(host: Host) -> int:
    """Stamp what can name a skill, apart from the documents and the skills themselves."""
    # Only reading the jobs tells which scripts they run, so these go by their content.
    uses = host.library.uses(lambda path: read_bytes(path, limits.STATE_FILE_BYTES))
    said = tuple(use.message if isinstance(use, MemtendError) else use for use in uses)
    instructions = (host.home / name for name in host.instruction_files)
    return hash((said, _stamp([*instructions, *reliance_paths(host)])))


def of_runs(host: Host) -> int:
    return _below(host.state / "runs")


def of_queue(host: Host, subsystem: Subsystem) -> int:
    if not host.holding:
        return 0
    writes = _below(host.holding.folder(subsystem), host.state / "evidence")
    return hash((writes, _stamp([opinions_path(host)])))


def of_tidyings(host: Host) -> int:
    return _below(host.state / "tidy")


def of_decisions(host: Host) -> int:
    return _stamp([ledger_path(host), head_path(host), host.state / "choices.json"])


def of_decisions_for(host: Host, kind: str) -> int:
    """Stamp the decisions that bear on one kind of change. Turning down another kind's does not."""
    recent = list(islice(newest_first(host), _EVENTS_READ))
    bearing = (e for e in recent if e.action.startswith(f"{kind}.") or not _only_turns_down(e))
    if (last := next(bearing, None)) is None and len(recent) == _EVENTS_READ:
        return of_decisions(host)
    return hash((last and last.hash, _stamp([host.state / "choices.json"])))


def _only_turns_down(event: Event) -> bool:
    kind, _, verb = event.action.partition(".")
    return kind in SUBSYSTEMS and verb in ("reject", "drop")


def of_audits(host: Host) -> int:
    return _below(host.state / "audits")


def of_corpus(corpus: Corpus) -> int:
    tips = corpus.git.text("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads")
    return hash((tips, _stamp([corpus.found, corpus.landings])))


def _below(*roots: Path) -> int:
    """Stamp all that is in these folders. They are listed again only if one has changed."""
    paths, stamp = _listings.get(roots, ([], 0))
    if not paths or _stamp(paths) != stamp:
        started, paths = time.time_ns(), list(map(str, roots))
        for folder, names in (f for root in roots for f in walk_folders(root, with_assets=True)):
            paths += [folder, *(f"{folder}{os.sep}{name}" for name in names)]
        stamp = _stamp(paths, started)
        _listings[roots] = paths, stamp
    return stamp


def _stamp(paths: Iterable[str | Path], started: int | None = None) -> int:
    """Stamp these paths. If one changed as the look `started`, no later stamp is equal."""
    marks: list[object] = []
    started = started or time.time_ns()
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            marks.append(path)
            continue
        changed = status.st_ctime_ns
        marks.append((path, status.st_ino, status.st_size, status.st_mtime_ns, changed))
        if changed > started - _TICK_NS and changed < time.time_ns() + _TICK_NS:
            marks.append(started)
    return hash(tuple(marks))
