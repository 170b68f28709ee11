from memtend.judge.rot.history import *  # noqa: F403  MOVED
