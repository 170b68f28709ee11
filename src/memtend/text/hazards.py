from memtend.text.threats import *  # noqa: F403  MOVED
