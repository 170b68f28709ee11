"""List the agents on this machine."""

import shlex

from memtend.cli.call import Call, Result, command
from memtend.cli.page import Page
from memtend.client import installed_agents
from memtend.core.wording import first_few

_MOST_PROJECTS = 10


@command()
def agents(call: Call) -> Result:
    found, page = installed_agents(), Page()
    for one in found:
        page.line(one.home, label=(f"{one.agent:<9} ", "bold"))
        for project in first_few(one.projects, _MOST_PROJECTS):
            page.line(project, label=" " * 12)
    if found:
        words = ["memtend", "audit", "--agent", found[0].agent]
        if found[0].projects:
            words += ["--project", found[0].projects[0]]
        page.line().line(f"Start with: {shlex.join(words)}")
    else:
        page.line("No agent has a folder in its usual place. Name one with --agent and --home.")
    return Result("agents.list", {"agents": found}, page)
