from memtend.agent.mcp.grant import SETS, parse_grant
from memtend.agent.mcp.toolbox import Toolbox
from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.core import clock


@command(
    Argument(
        "--tools",
        f"{', '.join(SETS)} or tool names, separated by commas (default: %(default)s)",
        default="all",
        metavar="SET",
    )
)
def mcp(call: Call, tools: str) -> Result:
    # A server lives for days, so --now sets its clock and does not stop it.
    toolbox = Toolbox(call.home, call.repo, parse_grant(tools), call.now - clock.now())
    from memtend.agent.mcp.server import serve

    serve(toolbox)
    return Result("mcp.closed", {}, Page)
