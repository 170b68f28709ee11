from memtend.hosts.skills.recipe import *  # noqa: F403  MOVED
