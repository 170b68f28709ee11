from memtend.trim.entry import *  # noqa: F403  MOVED
