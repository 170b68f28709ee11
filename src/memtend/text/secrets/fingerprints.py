from memtend.text.secrets.find import *  # noqa: F403  MOVED
