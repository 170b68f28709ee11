"""Check whether the plugin is at work in Hermes, for the doctor and the digest.

Hermes only logs a plugin that fails to load. So its files, a rehearsal and its heartbeat all count.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from memtend.agent.hermes import payload, settings
from memtend.agent.hermes.install import Installation, outdated_files, read_installation
from memtend.agent.hermes.payload import PLUGIN, heartbeat_path
from memtend.client import Client
from memtend.client import records as r
from memtend.client.setup import Done, Finding, Level, Notice, Turn, night, read_env
from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.records import Record, load_record
from memtend.core.wording import listed
from memtend.hosts.hermes.config import TRUE_TO_HERMES
from memtend.hosts.hermes.hermes_python import PYTHON_VARIABLE, find_hermes, remember_hermes
from memtend.hosts.hermes.host import Hermes, last_reply_at
from memtend.hosts.host import Host

INSTALL = "Run: memtend install hermes"
NEWEST_TESTED = "0.22.2"
_SCRIPT = str(Path(__file__).with_name("inside_hermes.py"))
_SECONDS = 60
_SILENCE = timedelta(minutes=10)  # the plugin beats once a minute while the agent works
_UPGRADE = "Upgrade memtend, then run: memtend install hermes"
_LEVELS: dict[str, Level] = {
    "tool_execution": "problem",
    "register_system_prompt_section": "ok",  # which 0.19 does not have
}
_AWAITED = Finding(
    "warning", "Hermes has not loaded the plugin since the install.", "Start or restart Hermes."
)


class Heartbeat(Record, frozen=True):
    """What the plugin says of itself from inside Hermes."""

    at: Annotated[datetime, msgspec.Meta(tz=True)]
    hermes: str | None
    """Its version, if it tells."""
    build: str
    """The hash of the plugin's code as it was loaded."""
    lacks: dict[str, str]
    """Each name that this Hermes does not offer, and what is lost without it."""


class Rehearsal(NamedTuple):
    heartbeat: Heartbeat | None
    error: str
    """Why the plugin did not load, if there is no heartbeat."""


def tick_in_hermes(client: Client) -> "r.Ticked":
    """Do the upkeep that is due, with the check of the plugin."""
    if PYTHON_VARIABLE in os.environ:  # Hermes started this tick
        remember_hermes(client.host)
    return client.upkeep.tick({"plugin": _watch_plugin})


def check_plugin(host: Host, record: Installation) -> Iterator[Finding]:
    if fault := _fault_in_set_up(host, record):
        yield fault
        return
    yield Finding("ok", "The plugin is enabled and up to date, and can start memtend.")
    rehearsal = _rehearse(host)
    if rehearsal and not rehearsal.heartbeat:
        message = f"Hermes cannot load the plugin, so no write is recorded: {rehearsal.error:.200}"
        yield Finding("problem", message, _UPGRADE)
        return
    heartbeat = load_record(heartbeat_path(host), Heartbeat)
    yield _liveness(host, heartbeat)
    # The Hermes that runs may not be the one on disk, so both are heard.
    heard = filter(None, [heartbeat, rehearsal and rehearsal.heartbeat])
    yield from dict.fromkeys(finding for beat in heard for finding in _fit(beat))


def _watch_plugin(turn: Turn) -> Done | None:
    """Check the plugin each night, and at every tick while there is a problem."""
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
    config = host.settings()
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
    """Judge the heartbeat. Silence is a fault only if the agent has been at work."""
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
    """Say how well this Hermes and the plugin suit each other."""
    hermes, release = _hermes(heartbeat), _release_of(heartbeat.hermes)
    if not release or release > _release_of(NEWEST_TESTED):
        verb = "is" if release else "may be"
        message = f"{hermes} {verb} newer than any that memtend was tested with ({NEWEST_TESTED})."
        yield Finding("warning", message, "Look for a newer memtend, and watch: memtend drift")
    for name, cost in heartbeat.lacks.items():
        level = _LEVELS.get(name, "warning")
        yield Finding(level, f"{hermes} lacks {name}: {cost}.", None if level == "ok" else _UPGRADE)


def _installed_at(host: Host) -> datetime:
    files = (path for path in (host.home / PLUGIN).iterdir() if path.is_file())
    times = (datetime.fromtimestamp(path.stat().st_mtime, UTC) for path in files)
    known = (time for time in times if not clock.is_future(time))
    return max(known, default=datetime.min.replace(tzinfo=UTC))


def _hermes(heartbeat: Heartbeat) -> str:
    return f"Hermes {heartbeat.hermes:.40}" if _release_of(heartbeat.hermes) else "Hermes"


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}Z"


def installed_build(host: Host) -> str:
    sources = sorted((host.home / PLUGIN).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _release_of(version: str | None) -> tuple[int, ...]:
    """Give its leading numbers, for comparing. Empty if it has none."""
    found = re.match(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?", version or "")
    return tuple(map(int, found.groups("0"))) if found else ()


def _rehearse(host: Host) -> Rehearsal | None:
    """Have Hermes load a copy of the plugin in a throwaway profile. None if it cannot try."""
    if (hermes := find_hermes(host)) is None:
        return None
    with tempfile.TemporaryDirectory(prefix="memtend-", ignore_cleanup_errors=True) as folder:
        stage = Hermes(Path(folder))
        shutil.copytree(host.home / PLUGIN, stage.home / PLUGIN)
        stage.state.mkdir()
        (stage.home / "config.yaml").write_text("plugins: {enabled: [memtend]}\n")
        variables = {
            "HERMES_HOME": str(host.home),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "TMPDIR": folder,  # or Hermes makes and prunes one in the profile
        }
        try:
            done = subprocess.run(
                [hermes.python, "-P", _SCRIPT, hermes.source, folder],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=folder,
                env=os.environ | variables,
                timeout=_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        heartbeat = load_record(heartbeat_path(stage), Heartbeat)
        return Rehearsal(heartbeat, done.stdout.decode(errors="replace").strip())
