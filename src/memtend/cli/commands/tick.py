import os

from memtend.agent.hermes.plugin_check import watch_plugin
from memtend.cli.call import PARTLY_DONE, Call, Result, command
from memtend.cli.page import Page
from memtend.hosts.hermes.hermes_python import PYTHON_VARIABLE, remember_hermes
from memtend.review import tick as workflow
from memtend.review.upkeep import JOBS


@command()
def tick(call: Call) -> Result:
    host = call.host()
    if PYTHON_VARIABLE in os.environ:  # Hermes started this tick
        remember_hermes(host)
    ticked = workflow.tick(host, call.now, call.repo, {"plugin": watch_plugin, **JOBS})
    page = Page(wraps=False).line(ticked.digest) if ticked.digest else Page()
    return Result("tick.done", ticked, lambda: page, status=PARTLY_DONE if ticked.failures else 0)
