"""A scripted curator that needs no key. It does the charter's certain part, by the same tools."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

from memtend.core.wording import counted
from memtend.corpus import paths
from memtend.models.loop import Script

_RETRIES = 3

_Operation = dict[str, str]


class _Job(NamedTuple):
    verb: str
    path: str
    operations: Sequence[_Operation]
    inbound: int = 0

    @property
    def cost(self) -> int:
        """The operations that it takes. Each link that follows a record is cut, and made again."""
        return len(self.operations) + 2 * self.inbound


def curate(briefing: dict[str, Any]) -> Script:
    status = yield "status", {}
    # One short of the limit, which would end the run before its report.
    room, done = status["opsMax"] - status["opsAppended"] - 1, list[_Job]()
    quota = briefing["placementQuota"]
    for find, most in ((_duplicates, None), (_dangling, None), (_moves, quota)):
        archived = {job.path for job in done if job.verb == "archived"}
        wanted = [job for job in find(briefing) if job.path not in archived]
        jobs, used = yield from _attempt(wanted[:most], room)
        done += jobs
        room -= used
    yield "finish", {"report": _report(Counter(job.verb for job in done), briefing)}


def _attempt(
    wanted: Sequence[_Job], room: int
) -> Generator[tuple[str, Any], Any, tuple[list[_Job], int]]:
    """Propose the jobs that fit. Gives those that were done, and the operations that they took."""
    for _ in range(_RETRIES):
        jobs, left = [], room
        for job in wanted:
            if job.cost <= left:
                jobs.append(job)
                left -= job.cost
        if not jobs:
            break
        result = yield "propose", {"ops": [one for job in jobs for one in job.operations]}
        if result.get("appended"):
            return jobs, result["appended"]
        refused = {violation.get("path") for violation in result.get("violations", ())}
        blameless = [job for job in wanted if refused.isdisjoint(o["path"] for o in job.operations)]
        wanted = blameless if len(blameless) < len(wanted) else jobs[: len(jobs) // 2]
    return [], 0


def _duplicates(briefing: dict[str, Any]) -> Iterator[_Job]:
    for group in briefing["duplicates"]:
        keep = group["keep"]
        for record in group["records"]:
            path = record["path"]
            if path != keep and not record["loses"] and not path.startswith(paths.PEOPLE):
                operations = [{"kind": "archive", "path": path}]
                if paths.is_linkable(path) and not keep.startswith(paths.PEOPLE):
                    operations.append(_edge("link", keep, "supersedes", f"/{path}"))
                yield _Job("archived", path, operations, record["inbound"])


def _dangling(briefing: dict[str, Any]) -> Iterator[_Job]:
    for edge in (edge for edge in briefing["danglingEdges"] if not edge["protected"]):
        path, rel, better = edge["path"], edge["rel"], edge["successor"] or edge["archived"]
        operations = [_edge("unlink", path, rel, edge["href"])]
        if better:
            operations.append(_edge("link", path, rel, f"/{better}"))
        yield _Job("repointed" if better else "dropped", path, operations)


def _moves(briefing: dict[str, Any]) -> Iterator[_Job]:
    for entry in (entry for entry in briefing["inbox"] if entry["home"]):
        move = {"kind": "move", "path": entry["path"], "to": entry["home"]["to"]}
        yield _Job("filed", entry["path"], [move], entry["inbound"])


def _edge(kind: str, path: str, rel: str, href: str) -> _Operation:
    return {"kind": kind, "path": path, "rel": rel, "href": href}


def _report(done: Counter[str], briefing: dict[str, Any]) -> str:
    nouns = {"archived": "duplicate", "repointed": "link", "dropped": "link", "filed": "record"}
    parts = [f"{verb} {counted(done[verb], noun)}" for verb, noun in nouns.items() if done[verb]]
    lists = {
        "contradictions": "contradictions",
        "unlabeled": "records with no entity",
        "supersededActive": "superseded records",
        "mootDetectedTasks": "moot questions",
    }
    left = [f"- {name}: {n}" for key, name in lists.items() if (n := briefing[f"{key}Total"])]
    summary = ", ".join(parts).capitalize() or "Found nothing certain to change"
    return "\n".join([summary, "", "Left for a model or a person:", *left]) if left else summary
