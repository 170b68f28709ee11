from memtend.judge.rot.description import *  # noqa: F403  MOVED
