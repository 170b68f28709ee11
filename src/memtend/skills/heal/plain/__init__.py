"""Heal a plain skill from what the agent was seen to run, or said had failed."""
