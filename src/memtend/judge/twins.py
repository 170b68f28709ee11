from memtend.judge.by_rules import *  # noqa: F403  MOVED
