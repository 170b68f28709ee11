"""The skill library: the agent's operations, running, healing and ageing."""
