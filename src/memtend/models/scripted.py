from memtend.models.loop import *  # noqa: F403  MOVED
