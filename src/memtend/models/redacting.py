from memtend.models.chat import *  # noqa: F403  MOVED
