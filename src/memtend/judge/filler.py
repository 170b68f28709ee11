from memtend.judge.rot.filler import *  # noqa: F403  MOVED
