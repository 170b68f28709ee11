from collections.abc import Iterator  # MOVED
from pathlib import Path

from memtend.hosts.hermes.config import Config
from memtend.hosts.host import Host
from memtend.hosts.skills.folders import *  # noqa: F403
from memtend.hosts.skills.folders import skill_folders


def skill_files(host: Host, config: Config) -> Iterator[Path]:
    return (Path(folder, "SKILL.md") for folder in skill_folders(host.library.roots()))
