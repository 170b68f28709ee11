"""diff, approve and reject, for items of any kind."""

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command
from memtend.cli.views.queue import decided_page, diffs_page
from memtend.gate.decide import Decided
from memtend.review import decide
from memtend.review.kinds import ItemDiff

_IDS = Argument("ids", "ids from `memtend review`, or their first characters", nargs="+")


@command(_IDS)
def diff(call: Call, ids: list[str]) -> Result:
    return diff_result(call, "review", decide.diff(call.stores(), ids))


@command(
    _IDS, Argument("--expect", "approve only if the diff still has this digest", metavar="DIGEST")
)
def approve(call: Call, ids: list[str], expect: str | None) -> Result:
    return decided_result("review", "approved", decide.approve(call.stores(), ids, expect))


@command(_IDS, Argument("--reason", "why a staged write was rejected; the agent can read it"))
def reject(call: Call, ids: list[str], reason: str | None) -> Result:
    return decided_result("review", "rejected", decide.reject(call.stores(), ids, reason))


def diff_result(call: Call, family: str, items: list[ItemDiff]) -> Result:
    only = items[0] if len(items) == 1 else None
    data = {
        "diff": "\n".join(item.diff for item in items),
        "digest": only.digest if only else None,
        "warnings": [warning for item in items for warning in item.warnings],
        "evidence": only.evidence if only else None,
        "payload": "\n".join(item.payload for item in items if item.payload) or None,
        "writes": [item.write for item in items if item.write],
        "items": [{"id": item.id, "kind": item.kind, "digest": item.digest} for item in items],
    }
    return Result(f"{family}.diff", data, lambda: diffs_page(items, call.now))


def decided_result(family: str, verb: str, result: Decided) -> Result:
    status = PARTLY_DONE if result.held else 0
    return Result(
        f"{family}.{verb}", result, lambda: decided_page(verb, result), result.warnings, status
    )
