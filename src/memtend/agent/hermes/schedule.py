"""Our job in Hermes's scheduler, and the pause of Hermes's own skill curator."""

import json
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import Any

from memtend.agent.hermes.payload import SCRIPT
from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import locked, read_text, write_atomically
from memtend.core.records import new_id
from memtend.hosts.host import Host

JOBS = "cron/jobs.json"
CURATOR = "skills/.curator_state"
# With no chat of origin, Hermes uses the owner's home channel, or else only saves the output.
DEFAULT_DELIVERY = "origin"
_SCRIPT_NAME = PurePosixPath(SCRIPT).name
_MINUTES = 60

Fields = dict[str, Any]


def our_job(host: Host) -> Fields | None:
    return next(filter(_is_ours, _read_jobs(host)["jobs"]), None)


def add_job(host: Host, deliver: str) -> None:
    """Add our job. One that is there keeps the schedule, and the pause, that the owner gave it."""

    def added(jobs: list[Fields]) -> list[Fields]:
        if any(map(_is_ours, jobs)):
            return [job | {"deliver": deliver} if _is_ours(job) else job for job in jobs]
        return [*jobs, _new_job(deliver)]

    _update_jobs(host, added)


def remove_job(host: Host) -> None:
    _update_jobs(host, lambda jobs: [job for job in jobs if not _is_ours(job)])


def is_curator_paused(host: Host) -> bool:
    return bool(_curator_state(host).get("paused"))


def set_curator_paused(host: Host, is_paused: bool) -> None:
    """Pause or resume it in its state file. Our own sweep obeys `curator.enabled` too."""
    path, state = host.home / CURATOR, _curator_state(host) | {"paused": is_paused}
    if state == {"paused": False}:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, json.dumps(state, indent=2, sort_keys=True).encode())


def _curator_state(host: Host) -> Fields:
    """Read the curator's state. Hermes takes a damaged file for an empty one."""
    state = _read_json(host.home / CURATOR)
    return state if isinstance(state, dict) else {}


def _new_job(deliver: str) -> Fields:
    now, display = clock.now(), f"every {_MINUTES}m"
    unset = "skill model provider base_url origin paused_at last_run_at last_status last_error"
    return dict.fromkeys(unset.split()) | {
        "id": (new_id() + new_id())[:12],
        "name": "memtend",
        "prompt": "",
        "skills": [],
        "script": _SCRIPT_NAME,
        "no_agent": True,
        "schedule": {"kind": "interval", "minutes": _MINUTES, "display": display},
        "schedule_display": display,
        "repeat": {"times": None, "completed": 0},
        "enabled": True,
        "state": "scheduled",
        "created_at": now.isoformat(),
        "next_run_at": (now - timedelta(seconds=1)).isoformat(),
        "deliver": deliver,
    }


def _is_ours(job: Fields) -> bool:
    return job.get("script") == _SCRIPT_NAME


def _update_jobs(host: Host, update: Callable[[list[Fields]], list[Fields]]) -> None:
    path = host.home / JOBS
    with locked(path.with_name(".jobs.lock")):
        stored = _read_jobs(host)
        stored |= {"jobs": update(stored["jobs"]), "updated_at": clock.now().isoformat()}
        if stored["jobs"]:
            write_atomically(path, json.dumps(stored, indent=2).encode())
        else:
            path.unlink(missing_ok=True)


def _read_jobs(host: Host) -> Fields:
    stored = _read_json(host.home / JOBS)
    stored = {"jobs": stored} if isinstance(stored, list) else stored
    jobs = (stored.get("jobs") or []) if isinstance(stored, dict) else None
    if not isinstance(jobs, list) or not all(isinstance(job, dict) for job in jobs):
        raise MemtendError(
            "ERR_STORAGE",
            f"{host.home / JOBS} is damaged.",
            "Mend it, or restore it from a backup.",
        )
    return {**stored, "jobs": jobs}


def _read_json(path: Path) -> Any:
    """Read a JSON file. None if it is damaged."""
    try:
        text = (read_text(path, limits.STATE_FILE_BYTES) or "").strip()
        return json.loads(text or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
