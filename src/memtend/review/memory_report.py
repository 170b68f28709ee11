from memtend.review.panel import *  # noqa: F403  MOVED
