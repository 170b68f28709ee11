from memtend.trim.proposal import *  # noqa: F403  MOVED
