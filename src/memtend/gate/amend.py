from memtend.gate.decide import *  # noqa: F403  MOVED
