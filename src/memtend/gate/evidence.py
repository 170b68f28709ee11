from memtend.gate.queue import *  # noqa: F403  MOVED
