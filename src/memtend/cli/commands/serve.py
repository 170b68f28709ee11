import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from memtend.cli.call import Argument, Call, Result, command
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
)
def serve(call: Call, port: int, host: str, origin: list[str] | None) -> Result:
    if call.repo:
        call.corpus()  # a mistyped folder must not pass for an empty queue
    return run_panel(call, host, port, origin or ())


def run_panel(call: Call, host: str, port: int, origins: Sequence[str] = ()) -> Result:
    shift = call.now - clock.now()

    from memtend.web.context import Site
    from memtend.web.server import Server

    server = Server(Site(call.stores().host, call.repo, shift), host, port, origins)
    # A service manager's stop is as orderly as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        print("Whoever has this address can rewrite the agent. Ctrl-C stops it.", file=sys.stderr)
        if not server.access.is_loopback:
            warning = "Other machines can reach it, over plain HTTP. Prefer an SSH tunnel."
            call.tell(warnings_page([warning]))
        server.serve_until_stopped()
    return Result("serve.stopped", {}, lambda: Page().line("The panel has stopped."))
