from memtend.judge.rot.procedure import *  # noqa: F403  MOVED
