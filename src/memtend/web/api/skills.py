"""The routes for the skill library."""

from collections import Counter
from typing import Literal

from memtend.client import records as r
from memtend.client.live import LiveClient
from memtend.core.records import Record
from memtend.web.route import Given, Limit, Offset, Words, route

_HITS = 20
_PROBLEMS = 50


class SkillsQuery(Given, frozen=True):
    query: Words = ""
    only: Literal["active", "stale", "archived", "failing", "pinned"] | None = None
    offset: Offset = 0
    limit: Limit = 100


class SkillsPage(Record, frozen=True):
    skills: list[r.Shelved]
    total: int
    counts: dict[str, int]
    """For each value of `only`."""
    problems: list[r.Problem]
    warnings: list[str]


class OneSkill(Given, frozen=True):
    name: Words


class OneAsset(OneSkill, frozen=True):
    path: Words


class Pinning(OneSkill, frozen=True):
    pinned: bool


@route("GET", "skills", "skills.list")
def list_skills(client: LiveClient, given: SkillsQuery) -> SkillsPage:
    """List the skills by name, or with `query` the best 20 matches."""
    report = client.skill_report()
    found = (
        report.search(given.query, _HITS) if given.query.strip() else list(report.skills.values())
    )
    chosen = [one for one in found if given.only is None or given.only in _groups(one)]
    return SkillsPage(
        skills=chosen[given.offset :][: given.limit],
        total=len(chosen),
        counts=dict(Counter(group for one in found for group in _groups(one))),
        problems=report.problems[:_PROBLEMS],
        warnings=report.warnings,
    )


@route("GET", "skill", "skills.opened")
def open_skill(client: LiveClient, given: OneSkill) -> r.Opened:
    """Give a skill's text, assets and history. Counts no view."""
    return client.skill_report().open(given.name)


@route("GET", "skill/asset", "skills.asset")
def read_asset(client: LiveClient, given: OneAsset) -> r.Asset:
    """Give one of a skill's other files."""
    return client.skills.read_asset(given.name, given.path)


@route("POST", "skill/pin", "skills.skill")
def pin(client: LiveClient, given: Pinning) -> r.Changed:
    """Keep a skill from ageing, or let it age again."""
    return client.skills.pin(given.name, is_pinned=given.pinned)


@route("POST", "skill/restore", "skills.skill")
def restore(client: LiveClient, given: OneSkill) -> r.Changed:
    """Bring back a stale or archived skill."""
    return client.skills.restore(given.name)


@route("POST", "skill/heal", "skills.healed")
def heal_skill(client: LiveClient, given: OneSkill) -> r.Healed:
    """Look for a patch by the rules, and leave it in the queue."""
    return client.skills.heal(given.name)


def _groups(one: r.Shelved) -> list[str]:
    groups = {one.skill.state: True, "failing": one.is_failing, "pinned": one.skill.pinned}
    return [group for group, applies in groups.items() if applies]
