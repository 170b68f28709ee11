from memtend.trim.answers import *  # noqa: F403  MOVED
