"""The routes for the skill library."""

from collections import Counter
from typing import Literal

from memtend.client import records as r
from memtend.client.live import LiveClient
from memtend.core.records import Record
from memtend.web.route import Limit, Offset, Words, route

Group = Literal["active", "stale", "archived", "failing", "pinned"]
_HITS = 20
_PROBLEMS = 50


class SkillsPage(Record, frozen=True):
    skills: list[r.Shelved]
    total: int
    counts: dict[str, int]
    """For each value of `only`."""
    problems: list[r.Problem]
    warnings: list[str]


@route("GET", "skills", "skills.list")
def list_skills(
    client: LiveClient,
    query: Words = "",
    only: Group | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> SkillsPage:
    """List the skills by name, or with `query` the best 20 matches."""
    report = client.skill_report()
    found = report.search(query, _HITS) if query.strip() else list(report.skills.values())
    chosen = [one for one in found if only is None or only in _groups(one)]
    return SkillsPage(
        skills=chosen[offset:][:limit],
        total=len(chosen),
        counts=dict(Counter(group for one in found for group in _groups(one))),
        problems=report.problems[:_PROBLEMS],
        warnings=report.warnings,
    )


@route("GET", "skill", "skills.opened")
def open_skill(client: LiveClient, name: Words) -> r.Opened:
    """Give a skill's text, assets and history. Counts no view."""
    return client.skill_report().open(name)


@route("GET", "skill/asset", "skills.asset")
def read_asset(client: LiveClient, name: Words, path: Words) -> r.Asset:
    """Give one of a skill's other files."""
    return client.skills.read_asset(name, path)


@route("POST", "skill/pin", "skills.skill")
def pin(client: LiveClient, name: Words, pinned: bool) -> r.Changed:
    """Keep a skill from ageing, or let it age again."""
    return client.skills.pin(name, is_pinned=pinned)


@route("POST", "skill/restore", "skills.skill")
def restore(client: LiveClient, name: Words) -> r.Changed:
    """Bring back a stale or archived skill."""
    return client.skills.restore(name)


@route("POST", "skill/heal", "skills.healed")
def heal_skill(client: LiveClient, name: Words) -> r.Healed:
    """Look for a patch by the rules, and leave it in the queue."""
    return client.skills.heal(name)


def _groups(one: r.Shelved) -> list[str]:
    groups = {one.skill.state: True, "failing": one.is_failing, "pinned": one.skill.pinned}
    return [group for group, applies in groups.items() if applies]
