from memtend.skills.discover import *  # noqa: F403  MOVED
