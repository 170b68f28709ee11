from memtend.skills.settings import *  # noqa: F403  MOVED
