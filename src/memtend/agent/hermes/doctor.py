"""Check the whole set-up. Each finding says how to mend it, and nothing is changed."""

import os
import shutil
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from memtend.agent.hermes import schedule, settings
from memtend.agent.hermes.finding import INSTALL, Finding, Level
from memtend.agent.hermes.install import read_installation
from memtend.agent.hermes.plugin_check import check_plugin
from memtend.agent.hermes.sight import check_sight
from memtend.agent.hermes.tracked_state import check_tracked_state
from memtend.core import clock
from memtend.core.errors import MemtendError, explained
from memtend.core.records import Record, load_record
from memtend.corpus.locate import corpus_if_any, root_of
from memtend.gate.switches import is_misread, is_on, misreading_fix, switch_key
from memtend.hosts.hermes import pending
from memtend.hosts.hermes.agent_model import (
    model_for,
    model_key,
    open_text_model,
    open_tool_model,
)
from memtend.hosts.hermes.config import read_config, read_config_or_defaults
from memtend.hosts.hermes.usage import read_usage
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.models.chat import Reply
from memtend.models.hermes import HermesModel
from memtend.models.spec import model_name
from memtend.skills.library import Library
from memtend.skills.schedule import read_policy
from memtend.store.baseline import has_baseline, read_baseline
from memtend.store.chain import first_break
from memtend.store.draft import Draft
from memtend.text.secrets.find import redact

_TICK_IS_LATE = timedelta(days=2)
_NEARLY_FULL = 0.9


class Check(Record, frozen=True):
    name: str
    status: Level
    message: str
    fix: str | None


class Report(Record, frozen=True):
    profile: str
    healthy: bool
    checks: tuple[Check, ...]


class _LastTick(Record, frozen=True):
    at: datetime | None = None


def diagnose(host: Host, repo: Path | None, now: datetime) -> Report:
    """One check that fails hides no other."""
    parts: dict[str, Callable[[], Iterator[Finding]]] = {
        "config": lambda: _config(host),
        "files": lambda: _files(host),
        "git": lambda: check_tracked_state(host),
        "memory": lambda: _memory(host),
        "skills": lambda: _skills(host),
        "sight": lambda: (Finding(*found) for found in check_sight(host)),
        "gate": lambda: _gate(host),
        "ledger": lambda: _ledger(host),
        "plugin": lambda: _plugin(host),
        "mcp": lambda: _server(host),
        "curator": lambda: _curator(host),
        "schedule": lambda: _schedule(host, now),
        "models": lambda: _models(host),
        "corpus": lambda: _corpus(host, repo),
    }
    checks = [
        Check(name, found.status, found.message, found.fix)
        for name, part in parts.items()
        for found in _caught(part)
    ]
    return Report(str(host.home), all(c.status != "problem" for c in checks), tuple(checks))


def _caught(part: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from part()
    except (MemtendError, OSError) as error:
        cause = explained(error)
        yield Finding("problem", cause.message, " ".join(cause.suggestions))


def _config(host: Host) -> Iterator[Finding]:
    config = read_config(host)
    read_policy(config)
    for store in host.documents:
        config.ceiling(store)
    config.governor_hook()
    yield Finding("ok", "config.yaml is understood.")


def _files(host: Host) -> Iterator[Finding]:
    names = ("", "memories", "skills", "pending", "pending/memory", "pending/skills", "memtend")
    for folder in (host.home / name for name in names):
        if folder.exists() and not (folder.is_dir() and os.access(folder, os.R_OK | os.W_OK)):
            fix = "Run memtend as the user that runs Hermes, and let that user own the folder."
            yield Finding("problem", f"{folder} is not a folder that you can write to.", fix)
    if os.name == "posix" and host.state.is_dir() and host.state.stat().st_mode & 0o077:
        message = f"Other users can read {host.state}, which holds copies of memory."
        yield Finding("warning", message, f"Run: chmod 700 '{host.state}'")


def _memory(host: Host) -> Iterator[Finding]:
    config = read_config_or_defaults(host)
    for store in host.documents:
        file = host.read(store)
        for misreading in file.misreadings:
            yield Finding("warning", misreading, "The next write through memtend mends that.")
        if not config.error:
            size = f"{store}.md holds {file.chars:,} of {config.ceiling(store):,} characters."
            is_full = file.chars > _NEARLY_FULL * config.ceiling(store)
            yield (
                Finding("warning", size, "Run: memtend trim") if is_full else Finding("ok", size)
            )


def _skills(host: Host) -> Iterator[Finding]:
    read_usage(Draft(host))
    live = [entry for entry in Library(host).entries if not entry.is_archived]
    yield Finding("ok", f"Skills in the library: {len(live)}.")


def _gate(host: Host) -> Iterator[Finding]:
    config = read_config_or_defaults(host)
    for subsystem in pending.SUBSYSTEMS:
        key = switch_key(subsystem)
        if not is_on(config, subsystem):
            yield Finding("warning", f"{key} is off: writes apply at once.", "Run: memtend init")
        elif not config.error and is_misread(config, subsystem):
            message = f"memtend reads {key} as on, but Hermes as off."
            yield Finding("problem", message, misreading_fix(config, subsystem))
        elif not config.error:
            yield Finding("ok", f"{key} is on.")
        for broken in pending.read_queue(host, subsystem)[1]:
            fix = f"Mend it, or run: memtend {subsystem} reject {broken.id}"
            yield Finding("problem", f"{broken.path} {broken.reason}", fix)


def _ledger(host: Host) -> Iterator[Finding]:
    if problem := first_break(host):
        fix = "Run: memtend log --repair"
        yield Finding("problem", f"The ledger's chain is broken: {problem}.", fix)
        return
    if has_baseline(host):
        read_baseline(host)
    yield Finding("ok", "The ledger's chain holds.")


def _plugin(host: Host) -> Iterator[Finding]:
    if (record := read_installation(host)) is None:
        yield Finding("warning", "The Hermes plugin is not installed.", INSTALL)
        return
    yield from check_plugin(host, record)
    if Library(host).lookup("memory-trim") is None:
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
        cause = redact(str(job.get("last_error")), secrets_of(host))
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
    """Those that a tick would use. None is called."""
    config = read_config_or_defaults(host)
    if spec := model_for(config, "trim"):
        yield _trim_model(host, spec)
    for job in ("heal", "curate"):
        if spec := model_for(config, job):
            open_tool_model(spec, lambda *_: Reply(), lambda: host)
            yield Finding("ok", f"{model_key(job)} is {spec}, and all that it needs is set.")


def _trim_model(host: Host, spec: str) -> Finding:
    setting = f"{settings.MODEL} is {model_name(spec)}"
    try:
        model = open_text_model(spec, lambda *_: Reply(), lambda: host)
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
    named = repo or (Path(record.repo) if record and record.repo else None)
    if corpus := corpus_if_any(named):
        corpus.head_if_any()
        yield Finding("ok", f"The corpus is at {corpus.root}.")
    elif named:
        message = f"There is no corpus at {root_of(named)}."
        yield Finding(
            "problem", message, "Run install with another --repo, or: memtend corpus init"
        )
