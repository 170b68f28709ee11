from memtend.trim.snapshot import *  # noqa: F403  MOVED
