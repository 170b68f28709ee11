"""Whether the plugin is at work in Hermes, for the doctor and the digest.

Hermes only logs a plugin that fails to load. So its files, a rehearsal and its heartbeat all count.
"""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from memtend.agent.hermes import payload, settings
from memtend.agent.hermes.finding import INSTALL, Finding, Level
from memtend.agent.hermes.heartbeat import (
    NEWEST_TESTED,
    Heartbeat,
    installed_build,
    read_heartbeat,
    release_of,
)
from memtend.agent.hermes.install import Installation, outdated_files, read_installation
from memtend.agent.hermes.rehearsal import rehearse
from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.wording import listed
from memtend.hosts.hermes.config import TRUE_TO_HERMES, read_config_or_defaults
from memtend.hosts.hermes.conversations import last_reply_at
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env
from memtend.review.upkeep import Done, Notice, Turn, night

_SILENCE = timedelta(minutes=10)  # the plugin beats once a minute while the agent works
_UPGRADE = "Upgrade memtend, then run: memtend install hermes"
_LEVELS: dict[str, Level] = {
    "tool_execution": "problem",
    "register_system_prompt_section": "ok",  # which 0.19 does not have
}
_AWAITED = Finding(
    "warning", "Hermes has not loaded the plugin since the install.", "Start or restart Hermes."
)


def check_plugin(host: Host, record: Installation) -> Iterator[Finding]:
    if fault := _fault_in_set_up(host, record):
        yield fault
        return
    yield Finding("ok", "The plugin is enabled and up to date, and can start memtend.")
    rehearsal = rehearse(host)
    if rehearsal and not rehearsal.heartbeat:
        message = f"Hermes cannot load the plugin, so no write is recorded: {rehearsal.error:.200}"
        yield Finding("problem", message, _UPGRADE)
        return
    heartbeat = read_heartbeat(host)
    yield _liveness(host, heartbeat)
    # The Hermes that runs may not be the one on disk, so both are heard.
    heard = filter(None, [heartbeat, rehearsal and rehearsal.heartbeat])
    yield from dict.fromkeys(finding for beat in heard for finding in _fit(beat))


def watch_plugin(turn: Turn) -> Done | None:
    """A job of the tick: each night, and at every tick while there is a problem."""
    record = read_installation(turn.host)
    if record is None:
        had_news = turn.last and turn.last.done.notices
        return Done("skipped", "The plugin is not installed.") if had_news else None
    if not (turn.has_waited(1) or turn.ended("failed")):
        return None
    news = [f for f in check_plugin(turn.host, record) if f.status != "ok" and f != _AWAITED]
    notices = tuple(
        # A problem is news once a night, and a warning once.
        Notice(
            f"plugin {night(turn.now)} {f.fix}" if f.status == "problem" else f.message,
            f"{f.message} {f.fix}",
        )
        for f in news
    )
    is_broken = any(finding.status == "problem" for finding in news)
    return Done("failed" if is_broken else "ran", f"Findings: {len(news)}.", notices)


def _fault_in_set_up(host: Host, record: Installation) -> Finding | None:
    config = read_config_or_defaults(host)
    enabled = set(config.texts(settings.ENABLED)) - set(config.texts(settings.DISABLED))
    safe_mode = {**os.environ, **read_env(host)}.get("HERMES_SAFE_MODE", "").lower()
    if not payload.starts(_launch_command(host)):
        return Finding("problem", "The plugin cannot start memtend.", INSTALL)
    if outdated := list(outdated_files(host, record.repo)):
        names = listed(outdated, 3)
        message = f"The plugin is outdated or changed, and Hermes may not load it: {names}."
        return Finding("problem", message, INSTALL)
    if settings.NAME not in enabled:
        return Finding("problem", "config.yaml does not enable the plugin.", INSTALL)
    if safe_mode in TRUE_TO_HERMES:
        return Finding("problem", "HERMES_SAFE_MODE turns all plugins off.", "Unset it.")
    return None


def _launch_command(host: Host) -> list[str]:
    try:
        text = read_text(host.home / payload.LAUNCH, limits.CONFIG_BYTES) or ""
        return [str(word) for word in json.loads(text)["command"]]
    except (ValueError, KeyError, TypeError):
        return [""]


def _liveness(host: Host, heartbeat: Heartbeat | None) -> Finding:
    """Silence is a fault only if the agent has been at work."""
    installed_at = _installed_at(host)
    silent_since = installed_at
    if heartbeat and not clock.is_future(heartbeat.at):
        silent_since = max(installed_at, heartbeat.at + _SILENCE)
    try:
        replied_at = last_reply_at(host, clock.now())
    except MemtendError as error:
        message = f"Whether the agent works with the plugin is not known. {error.message}"
        return Finding("warning", message, "Run: hermes doctor")
    if replied_at and replied_at > silent_since:
        return Finding(
            "problem",
            f"The plugin has not loaded: the agent answered at {_time(replied_at)} without it.",
            "Restart Hermes. If this stays, see why with: hermes plugins list, and hermes logs",
        )
    if heartbeat is None or heartbeat.build != installed_build(host):
        return _AWAITED
    return Finding("ok", f"The plugin last ran at {_time(heartbeat.at)}, in {_hermes(heartbeat)}.")


def _fit(heartbeat: Heartbeat) -> Iterator[Finding]:
    """How well this Hermes and the plugin suit each other."""
    hermes, release = _hermes(heartbeat), release_of(heartbeat.hermes)
    if not release or release > release_of(NEWEST_TESTED):
        verb = "is" if release else "may be"
        message = f"{hermes} {verb} newer than any that memtend was tested with ({NEWEST_TESTED})."
        yield Finding("warning", message, "Look for a newer memtend, and watch: memtend drift")
    for name, cost in heartbeat.lacks.items():
        level = _LEVELS.get(name, "warning")
        yield Finding(level, f"{hermes} lacks {name}: {cost}.", None if level == "ok" else _UPGRADE)


def _installed_at(host: Host) -> datetime:
    files = (path for path in (host.home / payload.PLUGIN).iterdir() if path.is_file())
    times = (datetime.fromtimestamp(path.stat().st_mtime, UTC) for path in files)
    known = (time for time in times if not clock.is_future(time))
    return max(known, default=datetime.min.replace(tzinfo=UTC))


def _hermes(heartbeat: Heartbeat) -> str:
    return f"Hermes {heartbeat.hermes:.40}" if release_of(heartbeat.hermes) else "Hermes"


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}Z"
