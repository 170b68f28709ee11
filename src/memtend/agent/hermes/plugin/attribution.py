"""Decide what a tool call says about a skill: that a step of it failed, worked, or neither."""

from pathlib import Path
from typing import Any

from .outcomes import Outcome
from .places import SkillFiles

_BODY_CHARS = 16_000


def step_of(folder: Path, steps: list[Outcome], source: str) -> dict[str, Any] | None:
    """Describe for memtend the skill's step that failed, or else those that worked."""
    files = SkillFiles(folder)
    found = [(step, places) for step in steps if (places := files.places(step, source))]
    for step, places in found:
        if step.error:
            seen = {"places": [place._asdict() for place in places], "error": step.error}
            return seen | {"command": source, "address": step.address} | _reply(step)
    worked = [place._asdict() for _, places in found for place in places]
    return {"places": worked} if worked else None


def _reply(step: Outcome) -> dict[str, Any]:
    if not (reply := step.reply):
        return {}
    body = reply.body[:_BODY_CHARS]  # far more than is kept once it has been redacted
    seen = {"status": reply.status, "headers": reply.headers, "body": body}
    return {"reply": seen | {"isUnreachable": reply.is_unreachable}}
