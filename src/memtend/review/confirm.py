from memtend.review.cleanup import *  # noqa: F403  MOVED
