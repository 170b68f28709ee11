from memtend.judge.rot.scratch import *  # noqa: F403  MOVED
