from memtend.gate.reconcile import *  # noqa: F403  MOVED
