from memtend.gate.submit import *  # noqa: F403  MOVED
