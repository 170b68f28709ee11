from memtend.client.sample_corpus import *  # noqa: F403  MOVED
