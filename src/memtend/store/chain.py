from memtend.store.ledger import *  # noqa: F403  MOVED
