"""Hermes's scheduled jobs, paused ones included, as far as they concern skills."""

import json
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.host import Host


class Job(NamedTuple):
    name: str
    skills: list[str]
    prompt: str


def read_jobs(host: Host) -> list[Job]:
    path = host.home / "cron" / "jobs.json"
    text = (read_text(path, limits.STATE_FILE_BYTES) or "").strip()
    try:
        stored = json.loads(text or "[]", strict=False)
        jobs = (stored.get("jobs") or []) if isinstance(stored, dict) else stored
        return [_job(fields) for fields in jobs]
    except (ValueError, RecursionError, AttributeError, TypeError):
        raise MemtendError(
            "ERR_STORAGE",
            f"{path} is damaged, so the skills that jobs need are unknown.",
            "Mend it, or restore it from a backup.",
        ) from None


def _job(fields: dict[str, Any]) -> Job:
    listed = fields.get("skills") or []
    names = [*([listed] if isinstance(listed, str) else listed), fields.get("skill")]
    skills = (str(name).strip() for name in names if name)
    return Job(
        str(fields.get("name") or fields.get("id")),
        list(dict.fromkeys(filter(None, skills))),
        str(fields.get("prompt") or ""),
    )
