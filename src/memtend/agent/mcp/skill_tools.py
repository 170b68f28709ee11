"""The tools for the skill library. A docstring here is what a model reads."""

from typing import Annotated, Any

from memtend.agent.mcp.memory_tools import written
from memtend.agent.mcp.replies import page, text_page
from memtend.agent.mcp.tool import Context, Limit, Offset, Query, Reply, Tool, about
from memtend.gate.writes import SkillWrite
from memtend.hosts.hermes.pending import AGENT
from memtend.hosts.secrets import secrets_of
from memtend.skills import authoring, discover, invoke, reading
from memtend.skills.library import Skill

_ASSETS_SHOWN = 100
_FORMAT = """\
A SKILL.md: YAML front matter with name and description, then Markdown. To make it a tool, add \
metadata.memtend: {kind: template, parameters: <JSON Schema>, request: {method, url, query, \
headers, json}, expect: [reply paths], docs: <url>}, or {kind: composed, parameters, steps: \
[{id, skill, args}]}. Placeholders: {{ param }}, {{ env.KEY }} (request only), \
{{ response.path }}, {{ steps.ID.output }}."""

AssetPath = Annotated[str, about("Under references/, templates/, scripts/ or assets/.")]


@Tool
def skill_list_docs(
    context: Context,
    all: Annotated[bool, about("Also archived, disabled and unapproved ones.")] = False,
    offset: Offset = 0,
) -> Reply:
    """List the skills, with what each is for."""
    found = discover.skill_list_docs(context.host, AGENT, everything=all)
    return page("skills", [_brief(skill) for skill in found.skills], offset)


@Tool
def skill_search(context: Context, query: Query, limit: Limit = 10) -> Reply:
    """Search the skills' names, descriptions and bodies, best first."""
    found = discover.skill_search(context.host, query, AGENT, limit=limit)
    return {"skills": [_brief(skill) for skill in found.skills]}


@Tool
def skill_load(context: Context, name: str, offset: Offset = 0) -> Reply:
    """Read a skill: its front matter, a page of its body, and the names of its files."""
    loaded = reading.skill_load(context.host, name, AGENT, offset=offset)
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
def skill_read_asset(context: Context, name: str, path: str, offset: Offset = 0) -> Reply:
    """Read one of the files that skill_load lists."""
    asset = reading.skill_read_asset(context.host, name, path, AGENT)
    return text_page("content", asset.content, offset, secrets_of(context.host))


@Tool
def skill_run(context: Context, name: str, args: dict[str, Any] | None = None) -> Reply:
    """Run an approved skill with its arguments. A plain skill gives its instructions."""
    ran = invoke.skill_run(context.host, name, args or {}, only_counts=context.is_read_only)
    return {"output": ran.output, "revived": ran.revived or None, "warnings": ran.warnings or None}


@Tool
def skill_report(
    context: Context,
    name: str,
    error: Annotated[str, about("What went wrong. Leave it out if all went well.")] = "",
) -> Reply:
    """Say how following a plain skill went."""
    reported = invoke.skill_report(context.host, name, error.strip() or None)
    step = reported.advice[0] if reported.advice else "Noted."
    return {"next": step, "warnings": reported.warnings or None}


@Tool
def skill_create(
    context: Context,
    name: str,
    content: Annotated[str, about(_FORMAT)],
    category: str | None = None,
) -> Reply:
    """Draft a new skill. It may wait for the owner's approval."""
    return written(authoring.skill_create(context.host, name, content, AGENT, category or None))


@Tool
def skill_edit(
    context: Context,
    name: str,
    content: Annotated[str, about("The new body, or a whole SKILL.md.")],
) -> Reply:
    """Rewrite a skill. For a small fix, prefer skill_patch."""
    return written(authoring.skill_edit(context.host, name, content, AGENT))


@Tool
def skill_patch(
    context: Context,
    name: str,
    find: Annotated[str, about("Text that occurs once, word for word.")],
    replace: str,
    path: Annotated[str | None, about("A file of the skill other than SKILL.md.")] = None,
    replace_all: bool = False,
) -> Reply:
    """Replace one piece of a skill: the way to mend a stale line."""
    return written(
        authoring.skill_patch(
            context.host, name, find, replace, AGENT, path=path or None, replace_all=replace_all
        )
    )


@Tool
def skill_write_file(context: Context, name: str, path: AssetPath, content: str) -> Reply:
    """Add or overwrite a file of a skill."""
    write = SkillWrite("write_file", name, file_path=path, file_content=content)
    return written(authoring.write_skill(context.host, write, AGENT))


@Tool
def skill_remove_file(context: Context, name: str, path: AssetPath) -> Reply:
    """Remove a file of a skill."""
    write = SkillWrite("remove_file", name, file_path=path)
    return written(authoring.write_skill(context.host, write, AGENT))


@Tool
def skill_delete(
    context: Context,
    name: str,
    hard: Annotated[bool, about("Remove its files instead.")] = False,
    absorbed_into: Annotated[str | None, about("The skill that now does its job.")] = None,
) -> Reply:
    """Archive a skill."""
    heir = absorbed_into or None
    return written(authoring.skill_delete(context.host, name, AGENT, hard=hard, heir=heir))


def _brief(skill: Skill) -> dict[str, object]:
    """What is usual is left out."""
    return {
        "name": skill.name,
        "description": skill.description,
        "kind": skill.kind,
        "state": None if skill.state == "active" else skill.state,
        "enabled": None if skill.enabled else False,
        "review_status": None if skill.review_status == "approved" else skill.review_status,
        "snippet": skill.snippet,
    }


READING = (skill_list_docs, skill_search, skill_load, skill_read_asset)
RUNNING = (skill_run, skill_report)
WRITING = (skill_create, skill_edit, skill_patch, skill_write_file, skill_remove_file, skill_delete)
