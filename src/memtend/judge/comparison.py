from memtend.judge.finding import *  # noqa: F403  MOVED
