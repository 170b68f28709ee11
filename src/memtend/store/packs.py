from memtend.store.copies import *  # noqa: F403  MOVED
