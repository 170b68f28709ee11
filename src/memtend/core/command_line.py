from memtend.core.settings import *  # noqa: F403  MOVED
