from memtend.store.skill_folders import *  # noqa: F403  MOVED
