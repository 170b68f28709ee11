from memtend.judge.rot.debris import *  # noqa: F403  MOVED
