from memtend.hosts.hermes.config import *  # noqa: F403  MOVED
