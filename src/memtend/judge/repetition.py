from memtend.judge.rot.repetition import *  # noqa: F403  MOVED
