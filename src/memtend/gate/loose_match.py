from memtend.hosts.hermes.patch_matching import *  # noqa: F403  MOVED
