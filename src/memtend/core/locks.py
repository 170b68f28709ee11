from memtend.core.files import *  # noqa: F403  MOVED
