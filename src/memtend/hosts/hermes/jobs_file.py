"""Read and edit cron/jobs.json, which Hermes's scheduler also rewrites at each run."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from memtend.core.errors import MemtendError
from memtend.core.text import decode, encode_like
from memtend.hosts.library import Job

Fields = dict[str, Any]


class JobsJson:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "jobs.json"
        self.lock = folder / ".jobs.lock"

    def parse(self, data: bytes | None) -> list[Job]:
        return [_job(fields) for fields in self._load(data)[1]]

    def edited(self, data: bytes, edit: Callable[[Job], Job]) -> bytes:
        stored, jobs = self._load(data)
        is_changed = False
        for fields in jobs:
            old = _job(fields)
            new = edit(old)
            if new.skills != old.skills:
                fields.update(_listing(fields, old.skills, new.skills))
            if new.prompt != old.prompt:
                fields["prompt"] = new.prompt
            is_changed = is_changed or new != old
        return _encode(stored, data) if is_changed else data

    def reversed(self, current: bytes, before: bytes, after: bytes) -> tuple[bytes, list[str]]:
        stored, jobs = self._load(current)
        olds, news = (dict(_by_identity(self._load(data)[1])) for data in (before, after))
        kept, is_changed = [], False
        for key, fields in _by_identity(jobs):
            if key not in olds or key not in news:
                continue
            old, new = olds[key], news[key]
            # Hermes keeps `skill` in step with `skills`, so the two go back together.
            for names, read in ((("skills", "skill"), _skills), (("prompt",), _prompt)):
                if read(old) == read(new) or read(fields) == read(old):
                    continue
                if read(fields) != read(new):
                    kept.append(_job(fields).name)
                    continue
                for name in names:
                    if name in old:
                        fields[name] = old[name]
                    else:
                        fields.pop(name, None)
                is_changed = True
        return (_encode(stored, current) if is_changed else current), list(dict.fromkeys(kept))

    def _load(self, data: bytes | None) -> tuple[object, list[Fields]]:
        """Give all that is stored, and the jobs within it."""
        try:
            stored = json.loads(decode(data or b"", self.path).strip() or "[]", strict=False)
            jobs = (stored.get("jobs") or []) if isinstance(stored, dict) else stored
            jobs = list(jobs.values() if isinstance(jobs, dict) else jobs)
            for fields in jobs:
                _job(fields)
        except (ValueError, RecursionError, AttributeError, TypeError):
            problem = f"{self.path} is damaged, so the skills that jobs need are unknown."
            way_out = "Mend it, or restore it from a backup."
            raise MemtendError("ERR_STORAGE", problem, way_out) from None
        return stored, jobs


def _job(fields: Fields) -> Job:
    paths = (fields.get(key) for key in ("script", "monitor_script"))
    return Job(
        str(fields.get("name") or fields.get("id") or "without a name"),
        _skills(fields),
        _prompt(fields),
        tuple(path.strip() for path in paths if isinstance(path, str) and path.strip()),
        str(fields.get("workdir") or ""),
    )


def _skills(fields: Fields) -> list[str]:
    listed = fields.get("skills") or []
    names = [*([listed] if isinstance(listed, str) else listed), fields.get("skill")]
    return list(dict.fromkeys(filter(None, (str(name).strip() for name in names if name))))


def _prompt(fields: Fields) -> str:
    return str(fields.get("prompt") or "")


def _listing(fields: Fields, old: list[str], new: list[str]) -> Fields:
    """Spell a job's skills in the fields that it has. An older job has only `skill`."""
    if fields.get("skills") is None and len(old) == len(new) == 1:
        return {"skill": new[0]}
    return {"skills": new} | ({"skill": new[0]} if fields.get("skill") else {})


def _by_identity(jobs: list[Fields]) -> Iterator[tuple[str, Fields]]:
    for position, fields in enumerate(jobs):
        yield str(fields.get("id") or f"{position} {fields.get('name')}"), fields


def _encode(stored: object, like: bytes) -> bytes:
    text = json.dumps(stored, indent=2, ensure_ascii=like.isascii())
    return encode_like(text.encode(errors="backslashreplace").decode(), like)
