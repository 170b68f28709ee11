from collections import Counter
from typing import Literal

from memtend.core.records import Record
from memtend.hosts.hermes.pending import FOREGROUND
from memtend.review.skill_report import Opened, Shelved
from memtend.skills import lifecycle
from memtend.skills.heal.rounds import Healed, heal
from memtend.skills.library import Problem
from memtend.skills.reading import Asset, skill_read_asset
from memtend.web.context import Context
from memtend.web.route import Given, Limit, Offset, Words, route

_HITS = 20
_PROBLEMS = 50


class SkillsQuery(Given, frozen=True):
    query: Words = ""
    only: Literal["active", "stale", "archived", "failing", "pinned"] | None = None
    offset: Offset = 0
    limit: Limit = 100


class SkillsPage(Record, frozen=True):
    skills: list[Shelved]
    total: int
    counts: dict[str, int]
    """For each value of `only`."""
    problems: list[Problem]
    warnings: list[str]


class OneSkill(Given, frozen=True):
    name: Words


class OneAsset(OneSkill, frozen=True):
    path: Words


class Pinning(OneSkill, frozen=True):
    pinned: bool


@route("GET", "skills", "skills.list")
def list_skills(context: Context, given: SkillsQuery) -> SkillsPage:
    """List the skills by name, or with `query` the best 20 matches."""
    report = context.skill_report()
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
def open_skill(context: Context, given: OneSkill) -> Opened:
    """Give a skill's text, assets and history. Counts no view."""
    return context.skill_report().open(given.name)


@route("GET", "skill/asset", "skills.asset")
def read_asset(context: Context, given: OneAsset) -> Asset:
    """Give one of a skill's other files."""
    return skill_read_asset(context.host, given.name, given.path, FOREGROUND)


@route("POST", "skill/pin", "skills.skill")
def pin(context: Context, given: Pinning) -> lifecycle.Changed:
    """Keep a skill from ageing, or let it age again."""
    return lifecycle.set_pinned(context.host, given.name, is_pinned=given.pinned)


@route("POST", "skill/restore", "skills.skill")
def restore(context: Context, given: OneSkill) -> lifecycle.Changed:
    """Bring back a stale or archived skill."""
    return lifecycle.restore(context.host, given.name)


@route("POST", "skill/heal", "skills.healed")
def heal_skill(context: Context, given: OneSkill) -> Healed:
    """Look for a patch by the rules, and leave it in the queue."""
    return heal(context.host, given.name)


def _groups(one: Shelved) -> list[str]:
    groups = {one.skill.state: True, "failing": one.is_failing, "pinned": one.skill.pinned}
    return [group for group, applies in groups.items() if applies]
