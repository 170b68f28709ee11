"""The tools for the skill library. A docstring here is what a model reads."""

from collections.abc import Sequence
from typing import Annotated, Any

from memtend.agent.mcp.memory_tools import written
from memtend.agent.mcp.replies import page, text_page
from memtend.agent.mcp.tool import Limit, Offset, Query, Reply, Tool, about
from memtend.client import Client
from memtend.client import records as r
from memtend.client.skills import AGENT, Disputed, Dropped, MergeAnswer, Reworded

_ASSETS_SHOWN = 100
_PAIRS_SHOWN = 20
_LOST_SHOWN = 20
_MERGED = """\
Markdown with no front matter. Copy every command, path, step and pitfall word for word, each \
once. Their files come along by themselves."""
_FORMAT = """\
A SKILL.md: YAML front matter with name and description, then Markdown. To make it a tool, add \
metadata.memtend: {kind: template, parameters: <JSON Schema>, request: {method, url, query, \
headers, json}, expect: [reply paths], docs: <url>}, or {kind: composed, parameters, steps: \
[{id, skill, args}]}. Placeholders: {{ param }}, {{ env.KEY }} (request only), \
{{ response.path }}, {{ steps.ID.output }}."""

AssetPath = Annotated[str, about("Under references/, templates/, scripts/ or assets/.")]


@Tool
def skill_list_docs(
    client: Client,
    all: Annotated[bool, about("Also archived, disabled and unapproved ones.")] = False,
    offset: Offset = 0,
) -> Reply:
    """List the skills, with what each is for."""
    found = client.skills.listing(AGENT, everything=all)
    return page("skills", [_brief(skill) for skill in found.skills], offset)


@Tool
def skill_search(client: Client, query: Query, limit: Limit = 10) -> Reply:
    """Search the skills' names, descriptions and bodies, best first."""
    found = client.skills.search(query, AGENT, limit=limit)
    return {"skills": [_brief(skill) for skill in found.skills]}


@Tool
def skill_load(client: Client, name: str, offset: Offset = 0) -> Reply:
    """Read a skill: its front matter, a page of its body, and the names of its files."""
    loaded = client.skills.load(name, AGENT, offset=offset)
    body = {"body": loaded.body, "nextOffset": loaded.next_offset}
    if offset:
        return body
    return {
        "skill": _brief(loaded.skill) | {"last_error": loaded.skill.last_error},
        "schema": loaded.schema,
        "frontMatter": loaded.front_matter,
        **body,
        "assets": loaded.assets[:_ASSETS_SHOWN] or None,
        "moreAssets": len(loaded.assets[_ASSETS_SHOWN:]) or None,
        "warnings": loaded.warnings or None,
    }


@Tool
def skill_read_asset(client: Client, name: str, path: str, offset: Offset = 0) -> Reply:
    """Read one of the files that skill_load lists."""
    asset = client.skills.read_asset(name, path, AGENT)
    return text_page("content", asset.content, offset, client)


@Tool
def skill_run(client: Client, name: str, args: dict[str, Any] | None = None) -> Reply:
    """Run an approved skill with its arguments. A plain skill gives its instructions."""
    ran = client.skills.run(name, args or {})
    return {"output": ran.output, "revived": ran.revived or None, "warnings": ran.warnings or None}


@Tool
def skill_report(
    client: Client,
    name: str,
    error: Annotated[str, about("What went wrong. Leave it out if all went well.")] = "",
) -> Reply:
    """Say how following a plain skill went."""
    reported = client.skills.report(name, error.strip() or None)
    step = reported.advice[0] if reported.advice else "Noted."
    return {"next": step, "warnings": reported.warnings or None}


@Tool
def skill_create(
    client: Client,
    name: str,
    content: Annotated[str, about(_FORMAT)],
    category: str | None = None,
) -> Reply:
    """Draft a new skill. It may wait for the owner's approval."""
    return written(client.skills.create(name, content, AGENT, category or None))


@Tool
def skill_edit(
    client: Client,
    name: str,
    content: Annotated[str, about("The new body, or a whole SKILL.md.")],
) -> Reply:
    """Rewrite a skill. For a small fix, prefer skill_patch."""
    return written(client.skills.edit(name, content, AGENT))


@Tool
def skill_patch(
    client: Client,
    name: str,
    find: Annotated[str, about("Text that occurs once, word for word.")],
    replace: str,
    path: Annotated[str | None, about("A file of the skill other than SKILL.md.")] = None,
    replace_all: bool = False,
) -> Reply:
    """Replace one piece of a skill: the way to mend a stale line."""
    return written(client.skills.patch(name, find, replace, AGENT, path or None, replace_all))


@Tool
def skill_write_file(client: Client, name: str, path: AssetPath, content: str) -> Reply:
    """Add or overwrite a file of a skill."""
    return written(client.skills.write_file(name, path, content, AGENT))


@Tool
def skill_remove_file(client: Client, name: str, path: AssetPath) -> Reply:
    """Remove a file of a skill."""
    return written(client.skills.write_file(name, path, None, AGENT))


@Tool
def skill_delete(
    client: Client,
    name: str,
    hard: Annotated[bool, about("Remove its files instead.")] = False,
    absorbed_into: Annotated[str | None, about("The skill that now does its job.")] = None,
) -> Reply:
    """Archive a skill."""
    return written(client.skills.delete(name, AGENT, hard=hard, heir=absorbed_into or None))


@Tool
def skill_check(client: Client, name: str | None = None, offset: Offset = 0) -> Reply:
    """List the faults of all skills or of one, and the pairs that may do one job."""
    checked = client.skills.check(name or None, AGENT)
    pairs = [list(overlap.skills) for overlap in checked.overlaps[:_PAIRS_SHOWN]]
    findings = [{"skill": f.skill, "kind": f.kind, "message": f.message} for f in checked.findings]
    return {**page("findings", findings, offset), "overlaps": None if offset else pairs}


@Tool
def skill_combine(
    client: Client,
    names: Annotated[list[str], about("Skills that do one job. Read them all first.")],
    into: Annotated[str, about("The one that stays, or a new name.")],
    body: Annotated[str, about(_MERGED)],
    description: str = "",
    reworded: Annotated[Sequence[Reworded], about("Sentences that you did not copy.")] = (),
    dropped: Sequence[Dropped] = (),
    disagreements: Annotated[Sequence[Disputed], about("Keep both sides in the body.")] = (),
) -> Reply:
    """Propose one skill in place of several. It waits for the owner, who sees what it loses."""
    answer = MergeAnswer(True, description, body, reworded, dropped, disagreements)
    merged = client.skills.merge_as_answered(names, into, answer)
    lost = [lost.text for lost in merged.losses if not lost.is_declared]
    doubts = [caution.message for caution in merged.cautions if caution.kind != "lost"]
    again = " Put back what is lost, and call again: that replaces it." if lost else ""
    return {
        "id": merged.id,
        "lost": lost[:_LOST_SHOWN] or None,
        "moreLost": len(lost[_LOST_SHOWN:]) or None,
        "warnings": doubts[:_LOST_SHOWN] or None,
        "next": f"It waits for the owner, and the skills stay as they are until then.{again}",
    }


def _brief(skill: "r.Skill") -> dict[str, object]:
    """Describe a skill, and leave out what is usual."""
    return {
        "name": skill.name,
        "description": skill.description,
        "kind": skill.kind,
        "state": None if skill.state == "active" else skill.state,
        "enabled": None if skill.enabled else False,
        "review_status": None if skill.review_status == "approved" else skill.review_status,
        "snippet": skill.snippet,
    }


READING = (skill_list_docs, skill_search, skill_load, skill_read_asset, skill_check)
RUNNING = (skill_run, skill_report)
WRITING = (
    skill_create,
    skill_edit,
    skill_patch,
    skill_write_file,
    skill_remove_file,
    skill_delete,
    skill_combine,
)
