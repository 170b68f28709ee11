from memtend.hosts.hermes.own_model import *  # noqa: F403  MOVED
