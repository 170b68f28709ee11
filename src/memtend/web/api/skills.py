"""The routes for the skill library."""

from collections import Counter
from typing import Literal

from memtend.client import records as r
from memtend.client.live import CheckPage, LiveClient, SkillCheck, TidyState, WaitingTidying
from memtend.core.records import Record
from memtend.web.route import Limit, Offset, Words, route

Group = Literal["active", "stale", "archived", "failing", "pinned", "findings"]
_HITS = 20
_PROBLEMS = 50


class SkillsPage(Record, frozen=True):
    skills: list[r.Shelved]
    total: int
    counts: dict[str, int]
    """For each value of `only` but "findings", which needs the check."""
    problems: list[r.Problem]
    warnings: list[str]
    matches: list[str]
    """The names that `query` found, whatever `only` is."""


class Tidyings(Record, frozen=True):
    tidyings: list[WaitingTidying]
    total: int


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
    if only == "findings":
        tally = client.check_report().tally
        chosen = [one for one in found if one.skill.name in tally]
    else:
        chosen = [one for one in found if only is None or only in _groups(one)]
    return SkillsPage(
        skills=chosen[offset:][:limit],
        total=len(chosen),
        counts=dict(Counter(group for one in found for group in _groups(one))),
        problems=report.problems[:_PROBLEMS],
        warnings=report.warnings,
        matches=[one.skill.name for one in found] if query.strip() else [],
    )


@route("GET", "skills/check", "skills.check", is_apart=True)
def check_skills(
    client: LiveClient,
    offset: Offset = 0,
    limit: Limit = 100,
    pair_offset: Offset = 0,
    pair_limit: Limit = 20,
) -> CheckPage:
    """List the skills' faults, and the pairs that may do one job, best first."""
    return client.check_report().page(offset, limit, pair_offset, pair_limit)


@route("GET", "skills/tidyings", "skills.tidyings")
def list_tidyings(client: LiveClient, name: Words | None = None, limit: Limit = 100) -> Tidyings:
    """List the waiting tidyings, oldest first, or those that touch the skill of this name."""
    found = [one for one in client.waiting_tidyings() if name is None or name in one.skills]
    return Tidyings(found[:limit], len(found))


@route("GET", "skills/tidy-state", "skills.tidy-state", is_apart=True)
def show_tidy_state(client: LiveClient) -> TidyState:
    """Name the model that a tidy or a merge would call, and say whether one is at work."""
    return client.tidy_state()


# A request cannot name the model: that could be a command.
@route("POST", "skills/tidy", "skills.tidied")
def tidy_skills(
    client: LiveClient, name: Words | None = None, with_model: bool = False
) -> r.Tidied:
    """Propose what all skills need, or one. A model takes minutes. Changes no skill."""
    return client.tidy([] if name is None else [name], with_model=with_model)


@route("POST", "skills/merge", "skills.merged")
def merge_skills(
    client: LiveClient, name: Words, into: Words, with_model: bool = False
) -> r.MergedSkills:
    """Propose to merge one skill into another, which stays. Changes no skill."""
    return client.merge(name, into, with_model=with_model)


@route("GET", "skill", "skills.opened")
def open_skill(client: LiveClient, name: Words) -> r.Opened:
    """Give a skill's text, assets and history. Counts no view."""
    return client.open_skill(name)


@route("GET", "skill/check", "skills.checked", is_apart=True)
def check_skill(client: LiveClient, name: Words) -> SkillCheck:
    """Give a skill's faults, the skills that may do its job, and what depends on it."""
    return client.check_report().of(name)


@route("GET", "skill/asset", "skills.asset")
def read_asset(client: LiveClient, name: Words, path: Words) -> r.Asset:
    """Give one of a skill's other files."""
    return client.skills.read_asset(name, path)


@route("POST", "skill/pin", "skills.skill")
def pin(client: LiveClient, name: Words, pinned: bool) -> r.Changed:
    """Keep a skill from ageing, or let it age again."""
    return client.skills.pin(name, is_pinned=pinned)


@route("POST", "skill/age", "skills.skill")
def set_ageing(client: LiveClient, name: Words, ages: bool) -> r.Changed:
    """Hand one of your own skills over to ageing, or take it back."""
    return client.skills.set_ageing(name, ages=ages)


@route("POST", "skill/restore", "skills.skill")
def restore(client: LiveClient, name: Words) -> r.Changed:
    """Bring back a stale or archived skill."""
    return client.skills.restore(name)


@route("POST", "skill/heal", "skills.healed")
def heal_skill(
    client: LiveClient, name: Words, with_model: bool = False, force: bool = False
) -> r.Healed:
    """Look for a patch by the rules, else by a model, and stage it."""
    return client.heal(name, with_model=with_model, force=force)


def _groups(one: r.Shelved) -> list[str]:
    groups = {one.skill.state: True, "failing": one.is_failing, "pinned": one.skill.pinned}
    return [group for group, applies in groups.items() if applies]
