"""The files that an install puts in the profile, and the command that they start memtend with."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from memtend.agent.hermes.tools import definitions
from memtend.core import limits
from memtend.core.records import FORMAT
from memtend.hosts.host import Host

PLUGIN = "plugins/memtend"
LAUNCH = f"{PLUGIN}/launch.json"
SCRIPT = "scripts/memtend-tick.py"
SKILL = "skills/memory-trim/SKILL.md"

# No PYTHONPATH of Hermes's, and no module in the agent's working folder, may reach us.
_START = (sys.executable, "-E", "-P", "-m", "memtend")
_SOURCE = Path(__file__).with_name("plugin")
_TICK = '''\
"""Written by `memtend install hermes`. Hermes runs this hourly, and delivers what it prints."""

import os
import subprocess
import sys

os.environ.setdefault("MEMTEND_HERMES_PYTHON", sys.executable)
os.environ["MEMTEND_DIGEST_FOR"] = "chat"
done = subprocess.run({command!a}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
sys.stdout.buffer.write(done.stdout)
sys.exit(done.returncode)
'''


def command(host: Host, repo: str | None, name: str) -> list[str]:
    return [*_START, "--home", str(host.home), *_repo_flag(repo), name]


def plugin_files(host: Host, repo: str | None) -> dict[str, bytes]:
    """Give the files by their path in the profile."""
    sources = (path for path in sorted(_SOURCE.iterdir()) if path.is_file())
    launch = {"format": FORMAT, "command": [*_START, *_repo_flag(repo)]}
    tools = {"format": FORMAT, "tools": definitions()}
    return {f"{PLUGIN}/{path.name}": path.read_bytes() for path in sources} | {
        LAUNCH: json.dumps(launch, indent=2).encode() + b"\n",
        f"{PLUGIN}/tools.json": json.dumps(tools, indent=2).encode() + b"\n",
        SCRIPT: _TICK.format(command=command(host, repo, "tick")).encode(),
    }


def heartbeat_path(host: Host) -> Path:
    return host.state / "heartbeat.json"


def skill_text() -> bytes:
    return (_SOURCE / "SKILL.md").read_bytes()


def starts(words: Sequence[str] = _START) -> bool:
    try:
        done = subprocess.run(
            [*words, "--version"], capture_output=True, timeout=limits.HOOK_SECONDS, check=False
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def _repo_flag(repo: str | None) -> list[str]:
    return ["--repo", repo] if repo else []
