"""Check the set-up of an agent that keeps its memory in a project's files. Nothing is changed."""

import re
import shlex
import shutil
from collections.abc import Iterator

from memtend.agent.checks import Report, run_checks
from memtend.agent.hooks.answer import BEFORE_A_TOOL
from memtend.agent.hooks.install import read_hooks
from memtend.agent.hooks.setup import hooks_for, setup_of
from memtend.client import setup
from memtend.client.setup import Finding, Host, our_hooks
from memtend.core.wording import counted

_PYTHON = re.compile(r"MEMTEND_STATE=.*?(?= -EP -c )")


def diagnose(host: Host) -> Report:
    parts = {
        "config": lambda: _config(host),
        "git": lambda: setup.check_tracked_state(host),
        "sight": lambda: _sight(host),
        "skills": lambda: setup.check_skills(host),
        "gate": lambda: _gate(host),
        "ledger": lambda: setup.check_ledger(host),
        "models": lambda: setup.check_tool_models(host),
    }
    return run_checks(str(host.home), parts)


def _config(host: Host) -> list[Finding]:
    """Check our own settings, and report what is wrong with the agent's."""
    list(setup.check_settings(host))  # it raises if they are wrong
    found = [Finding("warning", warning) for warning in host.setup_warnings(())]
    return found or [Finding("ok", f"{host.title}'s settings and memtend's are understood.")]


def _sight(host: Host) -> list[Finding]:
    """Check what the agent really loads."""
    found, fix = list[Finding](), "See: memtend audit"
    for name in host.documents:
        contents = host.read(name)
        loading = host.loading(name, contents)
        found += (Finding("warning", f"{name} {words}.") for words in contents.misreadings)
        if why_not := loading.why_not:
            found.append(Finding("warning", f"{name}: {why_not.reason}", why_not.mend))
        elif loading.hidden:
            cut = counted(len(loading.hidden), "item")
            found.append(Finding("warning", f"{host.title} is not shown {cut} of {name}.", fix))
    return found or [Finding("ok", f"Nothing is cut from {counted(len(host.documents), 'file')}.")]


def _gate(host: Host) -> Iterator[Finding]:
    if host.hooks_file is None:
        message = f"memtend has no gate for {host.title}. Its writes land, and show as drift."
        yield Finding("ok", message)
        return
    own, (_, settings) = setup_of(host.agent), read_hooks(host.hooks_file)
    install = f"Run: memtend install {host.agent} --home {shlex.quote(str(host.home))}"
    if settings.get("disableAllHooks") is True:
        message = f"{host.hooks_file} has disableAllHooks, so no write waits."
        yield Finding("problem", message, "Take that setting out.")
    for event, wanted in hooks_for(host, own).items():
        if (hook := next(our_hooks(settings, event), None)) is None:
            loss = "no write waits for you" if event == BEFORE_A_TOOL else "no note comes back"
            yield Finding("warning", f"There is no {event} hook of memtend's: {loss}.", install)
            continue
        if (python := _python_in(str(hook.fields["command"]))) and not shutil.which(python):
            yield Finding("problem", f"The {event} hook runs {python}, which is gone.", install)
        elif hook.fields != wanted or (event == BEFORE_A_TOOL and hook.matcher != own.matcher):
            message = (
                f"The {event} hook is not as this memtend would write it. It has been edited, "
                "or belongs to another memtend, MEMTEND_STATE or memory folder."
            )
            yield Finding("warning", message, install)
        else:
            yield Finding("ok", f"The {event} hook is in {host.hooks_file}.")
        if event == BEFORE_A_TOOL:
            yield from own.checks(host, hook)


def _python_in(command: str) -> str | None:
    try:
        return shlex.split(found[0])[-1] if (found := _PYTHON.search(command)) else None
    except ValueError:
        return None
