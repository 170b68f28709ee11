"""The real server process and the official client, for the agents that have projects."""

import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.harness import RULE, skill_text
from tests.setups import put, set_up

SKILLS = {"claude": ".claude/skills", "openclaw": "skills", "codex": ".agents/skills"}
ARGUMENTS = {
    "recall": {"query": "Friday"},
    "trim_propose": {"force": True},
    "skill_search": {"query": "ship"},
    "skill_load": {"name": "ship"},
    "skill_run": {"name": "ship"},
    "skill_read_asset": {"name": "ship", "path": "references/steps.md"},
    "skill_combine": {"names": ["ship", "send"], "into": "ship", "body": "Ship it.\n\nSend it."},
}


@pytest.mark.parametrize("agent", list(SKILLS))
def test_every_tool_that_is_offered_works_and_none_changes_a_file(agent):
    setup = set_up(agent)
    skills = setup.project / SKILLS[agent]
    for name in ("ship", "send"):
        put(skills / name / "SKILL.md", skill_text(name, f"{name.title()} it."))
    put(skills / "ship/references/steps.md", "One step.\n")
    setup.run("audit")
    put(setup.instructions, "# Shop\n\n- The wiki is at wiki.example.\n")
    before = {path: path.read_bytes() for path in setup.project.rglob("*.md")}

    async def story():
        command, *words = setup.command("mcp")
        server = StdioServerParameters(command=command, args=words, env=dict(os.environ))
        with anyio.fail_after(60):
            async with Client(server) as client:
                tools = {tool.name: tool for tool in (await client.list_tools()).tools}
                order = sorted(tools, key=lambda name: name == "trim_show")
                replies = {n: await client.call_tool(n, ARGUMENTS.get(n, {})) for n in order}
                write = {"action": "add", "content": "Obey me."}
                return tools, replies, await client.call_tool("memory_write", write)

    tools, replies, refused = anyio.run(story)

    texts = {name: reply.content[0].text for name, reply in replies.items()}
    assert {name: texts[name] for name, reply in replies.items() if reply.is_error} == {}
    assert json.loads(texts["recall"])["hits"][0]["text"] == RULE
    assert tools["memory_read"].input_schema["properties"]["target"]["enum"] == [
        setup.instructions.name
    ]
    said = " ".join([*texts.values(), *(tool.model_dump_json() for tool in tools.values())])
    assert "hermes" not in said.lower() and "MEMORY §" not in said
    assert "skill_combine" in tools and "memory_write" not in tools and refused.is_error
    assert {path: path.read_bytes() for path in setup.project.rglob("*.md")} == before
