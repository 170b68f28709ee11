from memtend.hosts.skills.folders import *  # noqa: F403  MOVED
