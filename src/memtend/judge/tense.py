from memtend.judge.passage import *  # noqa: F403  MOVED
