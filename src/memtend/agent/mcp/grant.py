from memtend.agent.mcp.toolbox import *  # noqa: F403  MOVED
