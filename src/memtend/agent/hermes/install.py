"""Put memtend inside Hermes, or take it out. It needs only the profile, not Hermes's Python."""

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.agent.hermes import payload, schedule, settings
from memtend.agent.hermes.payload import LAUNCH, PLUGIN, SCRIPT, SKILL, heartbeat_path
from memtend.agent.plans import Plan
from memtend.client import setup
from memtend.client.setup import look, own_files, parse_settings
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import decode, digest, encode_like
from memtend.hosts.hermes.config import config_path
from memtend.hosts.hermes.hermes_python import remember_hermes
from memtend.hosts.host import Host


class Installation(Record, frozen=True):
    """What an uninstall must know. It is saved first, so that half an install can be reversed."""

    repo: str | None
    mcp: bool
    replaced: settings.Replaced
    had_config: bool
    paused_curator: bool
    skill: str | None
    """The hash of our skill, if we put it in the library."""
    is_complete: bool = False
    model: bool = True
    """False once the owner has said --no-model."""


class Options(NamedTuple):
    repo: Path | None = None
    gate: bool = True
    mcp: bool = True
    deliver: str | None = None
    model: bool = True


def read_installation(host: Host) -> Installation | None:
    return load_record(_record_path(host), Installation)


def plan_install(host: Host, options: Options) -> Plan:
    """Plan an install. A repeat renews our files, and leaves the owner's later choices."""
    plan, earlier = Plan([], [], []), read_installation(host)
    _check_can_install(host, earlier)
    repo = str(options.repo) if options.repo else earlier.repo if earlier else None
    mcp = options.mcp and (earlier is None or earlier.mcp)
    model = options.model and (earlier is None or earlier.model)
    was_model_set = earlier and earlier.is_complete and earlier.replaced.has_set_model
    edit = settings.installed(
        _config_text(host),
        earlier.replaced if earlier else settings.Replaced(),
        gate=options.gate and not (earlier and earlier.is_complete),
        server=payload.command(host, repo, "mcp") if mcp else None,
        model=None if model and was_model_set else model,
    )
    is_paused = schedule.is_curator_paused(host)
    _plan_files(plan, host, repo)
    record = Installation(
        repo=repo,
        mcp=mcp,
        model=model,
        skill=_plan_skill(plan, host, earlier.skill if earlier else None),
        replaced=edit.replaced,
        had_config=earlier.had_config if earlier else config_path(host).exists(),
        paused_curator=not is_paused or bool(earlier and earlier.paused_curator),
        is_complete=bool(earlier and earlier.is_complete),
    )
    _plan_config(plan, host, edit, may_remove=False)
    if not is_paused:
        pause = partial(schedule.set_curator_paused, host, True)
        plan.add(schedule.CURATOR, "pause Hermes's curator: memtend's sweep ages skills", pause)
    _plan_job(plan, host, options.deliver)
    plan.steps.insert(0, partial(save_record, _record_path(host), record))
    plan.steps.append(partial(remember_hermes, host))
    plan.steps.append(partial(look, host))
    finished = replace(record, is_complete=True)
    plan.steps.append(partial(save_record, _record_path(host), finished))
    return plan


def plan_uninstall(host: Host) -> Plan:
    """Plan an uninstall. The ledger, the copies and the waiting writes stay."""
    plan, record = Plan([], [], []), read_installation(host)
    if schedule.our_job(host):
        plan.add(schedule.JOBS, "remove the hourly job", partial(schedule.remove_job, host))
    replaced = record.replaced if record else settings.Replaced()
    if record or (host.home / LAUNCH).exists():
        edit = settings.uninstalled(_config_text(host), replaced)
        _plan_config(plan, host, edit, may_remove=bool(record and not record.had_config))
    if record and record.paused_curator and schedule.is_curator_paused(host):
        resume = partial(schedule.set_curator_paused, host, False)
        plan.add(schedule.CURATOR, "resume Hermes's curator", resume)
    if record and record.skill and (skill := _read(host, SKILL)) is not None:
        if digest(skill) == record.skill:
            remove = partial(setup.write_own_skill, host, host.home / SKILL, None)
            plan.add(SKILL, "remove the skill", remove)
        else:
            plan.warnings.append(f"{SKILL} stays, as it has been changed.")
    for name, summary in ((SCRIPT, "remove the job's script"), (PLUGIN, "remove the plugin")):
        if (host.home / name).exists() and (record or (host.home / LAUNCH).exists()):
            plan.add(name, summary, partial(_remove, host, name))
    for path in (heartbeat_path(host), _record_path(host)):
        plan.steps.append(partial(path.unlink, missing_ok=True))
    return plan


def outdated_files(host: Host, repo: str | None) -> dict[str, bytes]:
    files = payload.plugin_files(host, repo)
    return {name: data for name, data in files.items() if _read(host, name) != data}


def _check_can_install(host: Host, earlier: Installation | None) -> None:
    folder = host.home / PLUGIN
    if not earlier and any(folder.glob("*")) and not (host.home / LAUNCH).exists():
        raise MemtendError(
            "ERR_STORAGE", f"{folder} holds a plugin that we did not put there.", "Move it aside."
        )
    if not payload.starts():
        raise MemtendError(
            "ERR_CONFIG",
            f"Hermes could not start memtend, as it is not installed in {sys.executable}.",
            "Install it there with pip or pipx. PYTHONPATH is not enough.",
        )


def _plan_files(plan: Plan, host: Host, repo: str | None) -> None:
    outdated = outdated_files(host, repo)
    # The manifest goes last: without it, a Hermes that starts now ignores the folder.
    for name in sorted(outdated, key=lambda name: name.endswith(".yaml")):
        plan.steps.append(partial(write_atomically, host.home / name, outdated[name]))
    if outdated.keys() - {SCRIPT}:
        plan.add(PLUGIN, f"write the plugin, which starts memtend with {sys.executable}")
    if SCRIPT in outdated:
        plan.add(SCRIPT, "write the script that runs memtend tick")


def _plan_skill(plan: Plan, host: Host, ours: str | None) -> str | None:
    """Plan our skill, and give its hash. A skill of that name that is the owner's stays."""
    text, present = payload.skill_text(), _read(host, SKILL)
    if present == text:
        return ours and digest(text)
    if setup.is_skill_name_taken(host, "memory-trim") and digest(present or b"") != ours:
        plan.warnings.append(
            "Your own memory-trim skill stays. Hermes can load ours as memtend:memory-trim."
        )
        return ours
    write = partial(setup.write_own_skill, host, host.home / SKILL, text)
    plan.add(SKILL, "write the skill that proposes a trim", write)
    return digest(text)


def _plan_config(plan: Plan, host: Host, edit: settings.Edit, *, may_remove: bool) -> None:
    path, planned_on = config_path(host), _read(host, "config.yaml")

    def write() -> None:
        with own_files(host):
            if _read(host, path.name) != planned_on:
                raise MemtendError("ERR_STALE", f"{path} has just changed.", "Run this again.")
            if may_remove and not edit.text:
                path.unlink()
            else:
                write_atomically(path, encode_like(edit.text, planned_on or b""))

    for at, summary in enumerate(edit.changes):
        plan.add(path.name, summary, None if at else write)


def _plan_job(plan: Plan, host: Host, deliver: str | None) -> None:
    job = schedule.our_job(host)
    if job is None or (deliver and job.get("deliver") != deliver):
        target = deliver or schedule.DEFAULT_DELIVERY
        place = "your home channel, if you have one" if target == "origin" else target
        summary = f"run that script hourly; its digest goes to {place}"
        plan.add(schedule.JOBS, summary, partial(schedule.add_job, host, target))


def _remove(host: Host, name: str) -> None:
    path = host.home / name
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
    if not any(path.parent.iterdir()) and not path.parent.is_symlink():
        path.parent.rmdir()


def _config_text(host: Host) -> str:
    path = config_path(host)
    text = decode(_read(host, path.name) or b"", path)
    parse_settings(text, path)
    return text


def _read(host: Host, name: str) -> bytes | None:
    return read_bytes(host.home / name, limits.CONFIG_BYTES)


def _record_path(host: Host) -> Path:
    return host.state / "install.json"
