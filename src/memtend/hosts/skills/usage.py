from memtend.store.counters import *  # noqa: F403  MOVED
