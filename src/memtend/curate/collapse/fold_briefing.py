"""What a model is told of one fold."""

from collections.abc import Sequence
from typing import Any

from memtend.corpus.batch import Batch
from memtend.corpus.memory import Memory
from memtend.corpus.messages import cut
from memtend.curate.collapse.plan import Cluster, Plan
from memtend.text.secrets.redactor import Redactor

_TEXT_CHARS = 60_000
_BRIEFED = 170
_LEAST_EXCERPT = 400
_CHARS_PER_TOKEN = 4
_CALLS = 2
_TOOL_TOKENS = 700
_MEMBER_TOKENS = 60


def fold_briefing(
    plan: Plan,
    cluster: Cluster,
    members: Sequence[Memory],
    path: str,
    batch: Batch,
    redactor: Redactor,
) -> dict[str, Any]:
    share = max(_LEAST_EXCERPT, _TEXT_CHARS // len(members))
    return {
        "collapse": True,
        "id": cluster.id,
        "title": cluster.title,
        "home": cluster.home,
        "canonicalPath": path,
        "memoryType": cluster.memory_type,
        "entities": list(dict.fromkeys(e for m in members for e in m.entities)),
        "tags": list(dict.fromkeys([*(t for m in members for t in m.tags), plan.tag])),
        "tag": plan.tag,
        "archiveYear": str(batch.now.year),
        "today": f"{batch.now:%Y-%m-%d}",
        "driverCompletes": True,
        "clusterSize": len(members),
        "members": [
            {
                "path": member.path,
                "archiveTo": batch.archive_slot(member.path),
                "claim": cut(redactor.text(member.statement), share),
                "text": cut(redactor.text(member.prose()), share),
                "memoryType": member.memory_type,
                "tags": list(member.tags),
                "entities": list(member.entities),
            }
            for member in members[:_BRIEFED]
        ],
    }


def estimated_tokens(charter: str, members: Sequence[Memory]) -> int:
    """For a fold that passes at once: one call to propose, and one to finish."""
    text = sum(len(member.body_text) for member in members) // _CHARS_PER_TOKEN
    prompt = len(charter) // _CHARS_PER_TOKEN + _TOOL_TOKENS + text + _MEMBER_TOKENS * len(members)
    return _CALLS * (prompt + text)
