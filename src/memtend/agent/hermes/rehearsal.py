"""Have Hermes load a copy of the installed plugin, in a profile that is then thrown away."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from memtend.agent.hermes.heartbeat import Heartbeat, read_heartbeat
from memtend.agent.hermes.payload import PLUGIN
from memtend.hosts.hermes.hermes_python import find_hermes
from memtend.hosts.hermes.host import Hermes
from memtend.hosts.host import Host

_SCRIPT = str(Path(__file__).with_name("inside_hermes.py"))
_SECONDS = 60


class Rehearsal(NamedTuple):
    heartbeat: Heartbeat | None
    error: str
    """Why the plugin did not load, if there is no heartbeat."""


def rehearse(host: Host) -> Rehearsal | None:
    """None if Hermes is not found or does not get as far as its plugins."""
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
        return Rehearsal(read_heartbeat(stage), done.stdout.decode(errors="replace").strip())
