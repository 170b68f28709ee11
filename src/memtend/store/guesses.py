from memtend.store.credentials import *  # noqa: F403  MOVED
