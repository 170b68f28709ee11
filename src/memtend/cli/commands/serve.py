"""The two servers: the review panel, and MCP."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page, warnings_page
from memtend.core import clock

LOOPBACK = "127.0.0.1"


@command(
    Argument(
        "--port", "0 picks a free one (default: %(default)s)", type=int, default=8377, metavar="N"
    ),
    Argument("--host", "the address to listen on (default: %(default)s)", default=LOOPBACK),
    Argument(
        "--origin",
        "also answer a reverse proxy or a front end at this address; may be repeated",
        action="append",
        metavar="URL",
    ),
    switch("--alone", "do not offer this machine's other agents and projects"),
)
def serve(call: Call, port: int, host: str, origin: list[str] | None, alone: bool) -> Result:
    if call.repo:
        call.client.corpus.open()  # a mistyped folder must not pass for an empty queue
    # Whoever shares a panel with others means the agent that it was started for.
    is_shared = bool(origin) or host not in (LOOPBACK, "localhost", "::1")
    return run_panel(call, host, port, origin or (), looks_around=not (alone or is_shared))


def run_panel(
    call: Call, host: str, port: int, origins: Sequence[str] = (), *, looks_around: bool = False
) -> Result:
    shift = call.now - clock.now()  # a server lives for days, so --now sets its clock going

    from memtend.web.route import Site
    from memtend.web.server import Server

    site = Site(call.client.stores.host, call.repo, shift, looks_around=looks_around)
    server = Server(site, host, port, origins)
    # A service manager's stop is as orderly as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        agents = "the agent, and your others" if looks_around else "the agent"
        print(f"Whoever has this address can rewrite {agents}. Ctrl-C stops it.", file=sys.stderr)
        if not server.access.is_loopback:
            warning = "Other machines can reach it, over plain HTTP. Prefer an SSH tunnel."
            call.tell(warnings_page([warning]))
        server.serve_until_stopped()
    return Result("serve.stopped", {}, Page().line("The panel has stopped."))


@command(
    Argument(
        "--tools",
        "all, self-heal, read-only or tool names, separated by commas (default: %(default)s)",
        default="all",
        metavar="SET",
    )
)
def mcp(call: Call, tools: str) -> Result:
    shift = call.now - clock.now()

    from memtend.agent.mcp.toolbox import Toolbox, parse_grant

    toolbox = Toolbox(call.home, call.repo, parse_grant(tools), shift, call.agent, call.project)
    from memtend.agent.mcp import server

    server.serve(toolbox)
    return Result("mcp.closed", {}, Page)
