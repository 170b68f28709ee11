"""Runs in Hermes's interpreter: its agent loop, gateway and scheduler, one JSON request a line."""

import asyncio
import json
import os
import re
import sys
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType, SimpleNamespace
from urllib.parse import urlsplit

MODEL = urlsplit(sys.argv[1])
taken = ExitStack()
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Hermes prints as it works


def only_our_model(event, arguments):
    """Hermes looks models up on the web. That is refused before anything is sent."""
    is_look_up = event in ("socket.getaddrinfo", "socket.gethostbyname")
    if is_look_up and arguments[0] not in (MODEL.hostname, MODEL.hostname.encode()):
        raise OSError("no network in this test")
    if event in ("socket.connect", "socket.sendto") and arguments[1] != (
        MODEL.hostname,
        MODEL.port,
    ):
        raise OSError("no network in this test")


def turn(message):
    return converse([message], {})


def converse(messages, options, is_review=False):
    """A new conversation. Gives the agent's last word."""
    from hermes_cli.config import load_config
    from hermes_cli.tools_config import _get_platform_tools
    from hermes_state import SessionDB
    from run_agent import AIAgent

    agent = AIAgent(
        base_url=MODEL.geturl(),
        api_key="dummy",
        provider="custom",
        model="scripted",
        quiet_mode=True,
        skip_context_files=True,
        session_db=SessionDB(),
        **{"enabled_toolsets": sorted(_get_platform_tools(load_config(), "cli"))} | options,
    )
    agent.tool_delay = 0
    agent._persist_disabled = is_review  # as Hermes marks the review that follows a turn
    result = {"messages": None}
    for message in messages:
        result = agent.run_conversation(message, conversation_history=result["messages"])
    if link := sys.modules.get("hermes_plugins.memtend.link"):
        link.finish_errands()
    return result["final_response"]


def take_away(*names):
    """Put back what was taken before, take these away, and load the plugins anew.

    A module is swapped for a copy without the name, so Hermes's own code in it still works.
    """
    from hermes_cli.plugins import PluginContext, discover_plugins

    taken.close()
    for place, _, name in (dotted.rpartition(".") for dotted in names):
        if place == "ctx":
            taken.callback(setattr, PluginContext, name, getattr(PluginContext, name))
            delattr(PluginContext, name)
        else:
            module, copy = import_module(place), ModuleType(place)
            vars(copy).update(vars(module))
            delattr(copy, name)
            sys.modules[place] = copy
            taken.callback(sys.modules.__setitem__, place, module)
    for loaded in [key for key in sys.modules if key.startswith("hermes_plugins.memtend")]:
        del sys.modules[loaded]
    discover_plugins(force=True)


def _gateway():
    """With no platform connected."""
    from gateway.config import GatewayConfig, Platform, PlatformConfig
    from gateway.run import GatewayRunner
    from hermes_cli.plugins import discover_plugins

    os.environ["TELEGRAM_ALLOWED_USERS"] = "owner,guest"
    discover_plugins()
    access = PlatformConfig(enabled=False, extra={"allow_admin_from": ["owner"]})
    return GatewayRunner(GatewayConfig(platforms={Platform.TELEGRAM: access}))


def _message(text, user="owner", is_bot=False):
    from gateway.config import Platform
    from gateway.platforms.base import MessageEvent
    from gateway.session import SessionSource

    source = SessionSource(Platform.TELEGRAM, "1", user_id=user, is_bot=is_bot)
    return MessageEvent(text, source=source)


def chat(*message):
    """A message through the gateway's own dispatch."""
    return asyncio.run(_gateway()._handle_message(_message(*message)))


def found_in(text):
    """What the gateway would attach from this reply, and the text that it would then send."""
    from gateway.platforms.base import BasePlatformAdapter as Adapter

    media, text = Adapter.extract_media(text)
    images, text = Adapter.extract_images(text)
    files, text = Adapter.extract_local_files(text)
    return [*media, *images, *files], text


def in_telegram(text):
    """The markup that Telegram would be sent, without the escapes of plain characters."""
    from plugins.platforms.telegram.adapter import TelegramAdapter

    return re.sub(r"\\.", "", TelegramAdapter.format_message(None, text))


def slow_trim(release):
    """The replies while the model waits for that file, and then the proposal."""
    from gateway.config import Platform

    async def converse():
        gateway, sent = _gateway(), asyncio.Queue()
        gateway.adapters[Platform.TELEGRAM] = SimpleNamespace(
            send=lambda chat, text, **_: sent.put(text)
        )
        sys.modules["hermes_plugins.memtend.trims"].PATIENCE_SECONDS = 0
        words = ("trim", "trim", "proposal", "status")
        said = [await gateway._handle_message(_message(f"/memtend {word}")) for word in words]
        open(release, "w").close()
        return [*said, await asyncio.wait_for(sent.get(), 120)]

    return asyncio.run(converse())


def own_review(subsystem, *words):
    """Hermes's own /memory and /skills."""
    from hermes_cli.write_approval_commands import handle_pending_subcommand
    from tools.memory_tool import load_on_disk_store

    return handle_pending_subcommand(subsystem, list(words), memory_store=load_on_disk_store())


def in_background(*calls):
    """Tool calls as the review that follows a turn makes them."""
    from model_tools import handle_function_call
    from tools.skill_provenance import set_current_write_origin

    set_current_write_origin("background_review")
    try:
        return [json.loads(handle_function_call(*call)) for call in calls]
    finally:
        set_current_write_origin("foreground")


def mcp_toolset():
    """The tools that the MCP server's name stands for, once Hermes has connected to it."""
    from tools.registry import registry
    from toolsets import resolve_toolset

    registry.register("mcp__memtend__x", "mcp-memtend", {"name": "mcp__memtend__x"}, print)
    registry.register_toolset_alias("memtend", "mcp-memtend")
    return resolve_toolset("memtend")


def scheduler():
    from agent.curator import is_paused
    from cron.jobs import list_jobs
    from cron.scheduler import tick

    return {"ran": tick(verbose=False), "jobs": list_jobs(), "curator_is_paused": is_paused()}


sys.addaudithook(only_our_model)
for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(globals()[name](*arguments)), file=replies, flush=True)
