from memtend.hosts.hermes.host import *  # noqa: F403  MOVED
