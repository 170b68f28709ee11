from memtend.cli.demos.stage import *  # noqa: F403  MOVED
