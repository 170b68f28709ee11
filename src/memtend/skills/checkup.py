from memtend.skills.sweep import *  # noqa: F403  MOVED
