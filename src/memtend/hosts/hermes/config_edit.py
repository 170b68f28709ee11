from memtend.hosts.settings_edit import *  # noqa: F403  MOVED
