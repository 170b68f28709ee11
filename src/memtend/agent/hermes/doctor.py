"""Check the whole set-up. Each finding says how to mend it, and nothing is changed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from memtend.agent.checks import Part, Report, run_checks
from memtend.agent.hermes import schedule, settings
from memtend.agent.hermes.install import read_installation
from memtend.agent.hermes.plugin_check import INSTALL, check_plugin
from memtend.client import setup
from memtend.client.setup import SUBSYSTEMS, Finding, Level, entry_name
from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record
from memtend.hosts.hermes.config import ENABLED_KEYS, read_config_or_defaults
from memtend.hosts.hermes.idle_settings import idle_settings
from memtend.hosts.hermes.own_model import HermesModel
from memtend.hosts.host import Host

_TICK_IS_LATE = timedelta(days=2)


class _LastTick(Record, frozen=True):
    at: datetime | None = None


def diagnose(host: Host, repo: Path | None, now: datetime) -> Report:
    parts: dict[str, Part] = {
        "config": lambda: setup.check_settings(host),
        "files": lambda: _files(host),
        "git": lambda: setup.check_tracked_state(host),
        "memory": lambda: setup.check_memory(host),
        "skills": lambda: setup.check_skills(host),
        "sight": lambda: _sight(host),
        "gate": lambda: _gate(host),
        "ledger": lambda: setup.check_ledger(host),
        "plugin": lambda: _plugin(host),
        "mcp": lambda: _server(host),
        "curator": lambda: _curator(host),
        "schedule": lambda: _schedule(host, now),
        "models": lambda: _models(host),
        "corpus": lambda: _corpus(host, repo),
    }
    return run_checks(str(host.home), parts)


def _files(host: Host) -> Iterator[Finding]:
    names = ("", "memories", "skills", "pending", "pending/memory", "pending/skills", "memtend")
    for folder in (host.home / name for name in names):
        if folder.exists() and not (folder.is_dir() and os.access(folder, os.R_OK | os.W_OK)):
            fix = "Run memtend as the user that runs Hermes, and let that user own the folder."
            yield Finding("problem", f"{folder} is not a folder that you can write to.", fix)
    if os.name == "posix" and host.state.is_dir() and host.state.stat().st_mode & 0o077:
        message = f"Other users can read {host.state}, which holds copies of memory."
        yield Finding("warning", message, f"Run: chmod 700 '{host.state}'")


def _sight(host: Host) -> Iterator[Finding]:
    """Check what the agent really sees."""
    config, library = read_config_or_defaults(host), host.library
    skills = setup.read_catalog(host, library)
    hidden, found = library.hidden(skills).values(), list(_blocked_entries(host))
    found += [
        Finding("ok", f"The agent is not shown {store}.md, as {ENABLED_KEYS[store]} is off.")
        for store in host.documents
        if config.why_unloaded(store)
    ]
    found += [Finding("warning", str(skill), skill.fix) for skill in hidden if not skill.intended]
    found += [Finding("warning", *idle) for idle in idle_settings(config, {s.name for s in skills})]
    if note := setup.intended_note(hidden):
        found.append(Finding("ok", note))
    yield from found or [Finding("ok", "No entry or skill was found to be hidden from the agent.")]


def _blocked_entries(host: Host) -> Iterator[Finding]:
    for store in host.documents:
        with suppress(MemtendError):  # the check of the memory files reports it
            for position, block in host.loading(store, host.read(store)).hidden.items():
                message = f"{entry_name(store, position + 1)}: {block.reason}"
                yield Finding("warning", message, block.mend)


def _gate(host: Host) -> Iterator[Finding]:
    config = read_config_or_defaults(host)
    for subsystem in SUBSYSTEMS:
        key = config.gate_key(subsystem)
        if not config.is_gated(subsystem):
            yield Finding("warning", f"{key} is off: writes apply at once.", "Run: memtend init")
        elif not config.error and config.is_misread(subsystem):
            message = f"memtend reads {key} as on, but Hermes as off."
            yield Finding("problem", message, config.misreading_fix(subsystem))
        elif not config.error:
            yield Finding("ok", f"{key} is on.")
        for broken in setup.read_queue(host, subsystem)[1]:
            fix = f"Mend it, or run: memtend {subsystem} reject {broken.id}"
            yield Finding("problem", f"{broken.path} {broken.reason}", fix)


def _plugin(host: Host) -> Iterator[Finding]:
    if (record := read_installation(host)) is None:
        yield Finding("warning", "The Hermes plugin is not installed.", INSTALL)
        return
    yield from check_plugin(host, record)
    if not setup.has_skill(host, "memory-trim"):
        yield Finding("warning", "The memory-trim skill is not in the library.", INSTALL)


def _server(host: Host) -> Iterator[Finding]:
    config = read_config_or_defaults(host)
    if not (program := config.texts(f"{settings.SERVER}.command")):
        return
    if shutil.which(program[0]):
        yield Finding("ok", "The MCP server is set up. Hermes needs its mcp extra to use it.")
    else:
        fix = f"Correct {settings.SERVER}.command. If install set it, run: memtend install hermes"
        yield Finding("problem", f"The MCP server's program {program[0]} is not found.", fix)


def _curator(host: Host) -> Iterator[Finding]:
    if read_installation(host) is None:
        return
    if schedule.is_curator_paused(host):
        yield Finding("ok", "Hermes's curator is paused, so only memtend ages skills.")
    else:
        yield Finding("problem", "Hermes's curator ages skills beside memtend's sweep.", INSTALL)


def _schedule(host: Host, now: datetime) -> Iterator[Finding]:
    job = schedule.our_job(host)
    last = (load_record(host.state / "tick.json", _LastTick) or _LastTick()).at
    if job is None and read_installation(host):
        yield Finding("problem", "Hermes's scheduler has no job for memtend.", INSTALL)
    elif job and not job.get("enabled", True):
        yield Finding("warning", "The job is paused.", f"Run: hermes cron resume {job.get('id')}")
    elif job and job.get("last_status") == "error":
        cause = setup.redactor_of(host).text(str(job.get("last_error")))
        message = f"The job's last run failed: {cause[:300]}"
        yield Finding("problem", message, "To see why, run: memtend tick")
    way = "Hermes runs jobs only while `hermes gateway` runs." if job else f"{INSTALL}."
    fix = f"{way} Or call `memtend tick` hourly from cron or systemd."
    if last is None:
        yield Finding("warning", "No tick has run yet.", fix)
    elif clock.is_future(last):
        message = f"The last tick is dated {last:%Y-%m-%d %H:%M}Z, so ticks may have stopped."
        reset = "Check the clock, and run: memtend tick"
        if job:  # Hermes has worked out the job's next run by the same clock
            reset += f". To have Hermes run its job again: hermes cron run {job.get('id')}"
        yield Finding("warning", message, reset)
    elif now - last > _TICK_IS_LATE:
        yield Finding("problem", f"No tick has run since {last:%Y-%m-%d %H:%M}Z.", fix)
    else:
        yield Finding("ok", f"The last tick was at {last:%Y-%m-%d %H:%M}Z.")


def _models(host: Host) -> Iterator[Finding]:
    """Check those that a tick would use. None is called."""
    if spec := host.settings().model_for("trim"):
        yield _trim_model(host, spec)
    yield from setup.check_tool_models(host)


def _trim_model(host: Host, spec: str) -> Finding:
    setting = f"{settings.MODEL} is {setup.model_name(spec)}"
    try:
        model = setup.open_model(host, spec)
        if isinstance(model, HermesModel):
            model.check()
            return Finding("ok", f"{setting}, and Hermes can open it.")
    except MemtendError as error:
        record = read_installation(host)
        is_our_default = spec == settings.OWN_MODEL and record and record.replaced.has_set_model
        message = f"{setting}, but the rules will decide. {error.message}"
        level: Level = "warning" if is_our_default else "problem"
        return Finding(level, message, " ".join(error.suggestions))
    return Finding("ok", f"{setting}, and all that it needs is set.")


def _corpus(host: Host, repo: Path | None) -> Iterator[Finding]:
    record = read_installation(host)
    installed_with = Path(record.repo) if record and record.repo else None
    yield from setup.check_corpus(repo or installed_with)
