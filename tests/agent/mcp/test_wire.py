"""The official client against the real server process."""

import json
import math
import os
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from benchmarks.drift_cases import KEY, SKILL, weather

PATIENCE = 60


@asynccontextmanager
async def connected(home, mode):
    """Gives the client, and a function that waits until it is told that the tools have changed."""
    send, heard = anyio.create_memory_object_stream(math.inf)

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            await send.send(message)

    command, *words = home.command("mcp")
    server = StdioServerParameters(command=command, args=words, env=dict(os.environ))
    with send, heard, anyio.fail_after(PATIENCE):
        async with Client(server, mode=mode, message_handler=on_message) as client:
            assert client.server_capabilities.tools.list_changed
            if mode == "legacy":
                yield client, heard.receive
            else:
                async with client.listen(tools_list_changed=True) as subscription:
                    yield client, aiter(subscription).__anext__


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_skill_is_created_approved_run_broken_and_mended(home, api, mode):
    async def story():
        async with connected(home, mode) as (client, told):

            async def tools():
                return {tool.name: tool for tool in (await client.list_tools()).tools}

            async def call(tool, /, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                assert KEY not in result.content[0].text
                return json.loads(result.content[0].text)

            draft = await call(
                "skill_create", name="weather", content=SKILL.replace("BASE", api.base)
            )
            assert (await call("pending_status"))["writes"][0]["status"] == "pending"
            assert "weather" not in await tools()
            early = await call("skill_run", fails=True, name="weather", args={"city": "Oslo"})
            assert (early["code"], api.requests) == ("ERR_NOT_APPROVED", [])

            assert home.run("skills", "approve", draft["id"]).status == 0
            await told()
            assert (await tools())["weather"].input_schema["required"] == ["city"]
            assert await call("weather", city="Oslo") == {"output": "It is 4 °C in Oslo."}

            api.behaviour = weather(path="/v2/weather")
            failure = await call("weather", fails=True, city="Oslo")
            assert "404" in failure["error"] and "skill_patch" in failure["suggestions"][0]
            patch = await call("skill_patch", name="weather", find="/v1/", replace="/v2/")
            await call("weather", fails=True, city="Oslo")

            assert home.run("skills", "approve", patch["id"]).status == 0
            fate = await call("pending_status", id=patch["id"])
            assert fate["writes"][0]["status"] == "approved"
            assert "27 °C" in (await call("weather", city="São Paulo"))["output"]

            home.run("config", "set", "skills.skill_creation_enabled", "false")
            await told()
            assert {"weather", "skill_patch"} & (await tools()).keys() == {"weather"}

    anyio.run(story)
    skill = home.show("weather")
    assert (skill["use_count"], skill["error_count"], skill["patch_count"]) == (2, 2, 1)


def test_only_protocol_is_printed_and_a_bad_line_does_not_end_the_server(home):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(home.command("mcp", "--tools", "self-heal"), **pipes) as server:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            print(json.dumps(message), file=server.stdin, flush=True)

        def result(id):
            return next(m for m in map(json.loads, server.stdout) if m.get("id") == id)["result"]

        send("initialize", hello, id=1)
        assert result(1)["serverInfo"]["name"] == "memtend"
        send("notifications/initialized", {})
        print("{not json", file=server.stdin)
        send("tools/list", {}, id=2)
        names = {tool["name"] for tool in result(2)["tools"]}
        assert names == {"skill_load", "skill_search", "skill_patch", "skill_edit"}
        server.stdin.close()
        assert (server.stdout.read(), server.wait(PATIENCE)) == ("", 0)


def test_a_wrong_start_is_refused_before_any_protocol(home):
    assert home.run("mcp", "--tools", "readonly").status == 2
    assert home.run("mcp", "--tools", "").status == 2
    assert home.run("mcp", "--home", home.path / "nowhere").code == "ERR_NOT_FOUND"
