from memtend.judge.rot.supersession import *  # noqa: F403  MOVED
