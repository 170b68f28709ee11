from memtend.text.diff import *  # noqa: F403  MOVED
