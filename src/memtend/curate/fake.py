"""A scripted curator that needs no key. It does the charter's certain part, by the same tools."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memtend.corpus import paths
from memtend.models.scripted import Script

_RETRIES = 3
_SCRIPT = """
calls = {{"archive": archive, "link": link, "unlink": unlink}}
for name, *arguments in {calls}:
    calls[name](*arguments)
"""


class _Job(NamedTuple):
    kind: str
    path: str
    cost: int
    calls: Sequence[Sequence[str]]


def curate(briefing: dict[str, Any]) -> Script:
    status = yield "status", {}
    # One short of the limit, which would end the run before its report.
    room = status["opsMax"] - status["opsAppended"] - 1
    edits, used = yield from _attempt("exec", [*_duplicates(briefing), *_dangling(briefing)], room)
    archived = {job.path for job in edits if job.kind == "archived"}
    moves = [job for job in _moves(briefing) if job.path not in archived]
    filed, _ = yield from _attempt("propose", moves[: briefing["placementQuota"]], room - used)
    yield "finish", {"report": _report(Counter(job.kind for job in (*edits, *filed)), briefing)}


def _attempt(tool: str, wanted: Sequence[_Job], room: int) -> Any:
    """Gives the jobs that were done, and the operations that they took."""
    for _ in range(_RETRIES):
        jobs, left = [], room
        for job in wanted:
            if job.cost <= left:
                jobs.append(job)
                left -= job.cost
        if not jobs:
            break
        # An archived record can take no edit, so the archives come last.
        calls = sorted(
            (list(c) for job in jobs for c in job.calls), key=lambda c: c[0] == "archive"
        )
        moves = [dict(zip(("kind", "path", "to"), call, strict=False)) for call in calls]
        script = _SCRIPT.format(calls=json.dumps(calls, ensure_ascii=False))
        result = yield tool, {"script": script} if tool == "exec" else {"ops": moves}
        if result.get("appended"):
            return jobs, result["appended"]
        refused = {violation.get("path") for violation in result.get("violations", ())}
        blameless = [job for job in wanted if refused.isdisjoint(call[1] for call in job.calls)]
        wanted = blameless if len(blameless) < len(wanted) else jobs[: len(jobs) // 2]
    return [], 0


def _duplicates(briefing: dict[str, Any]) -> Iterator[_Job]:
    for group in briefing["duplicates"]:
        keep = group["keep"]
        for record in group["records"]:
            path = record["path"]
            if path != keep and not record["loses"] and not path.startswith(paths.PEOPLE):
                is_linkable = paths.is_linkable(path) and not keep.startswith(paths.PEOPLE)
                link = [("link", keep, "supersedes", path)] if is_linkable else []
                yield _Job("archived", path, 2 + 2 * record["inbound"], [*link, ("archive", path)])


def _dangling(briefing: dict[str, Any]) -> Iterator[_Job]:
    for edge in (edge for edge in briefing["danglingEdges"] if not edge["protected"]):
        path, rel, better = edge["path"], edge["rel"], edge["successor"] or edge["archived"]
        calls = [("unlink", path, rel, edge["href"]), *[("link", path, rel, better)] * bool(better)]
        yield _Job("repointed" if better else "dropped", path, len(calls), calls)


def _moves(briefing: dict[str, Any]) -> Iterator[_Job]:
    for entry in (entry for entry in briefing["inbox"] if entry["home"]):
        path = entry["path"]
        yield _Job("filed", path, 1 + 2 * entry["inbound"], [("move", path, entry["home"]["to"])])


def _report(done: Counter[str], briefing: dict[str, Any]) -> str:
    nouns = {"archived": "duplicate", "repointed": "link", "dropped": "link", "filed": "record"}
    parts = [
        f"{verb} {n} {noun}{'s' * (n > 1)}" for verb, noun in nouns.items() if (n := done[verb])
    ]
    lists = {
        "contradictions": "contradictions",
        "unlabeled": "records with no entity",
        "supersededActive": "superseded records",
        "mootDetectedTasks": "moot questions",
    }
    left = [f"- {name}: {n}" for key, name in lists.items() if (n := briefing[f"{key}Total"])]
    summary = ", ".join(parts).capitalize() or "Found nothing certain to change"
    return "\n".join([summary, *["", "Left for a model or a person:"] * bool(left), *left])
