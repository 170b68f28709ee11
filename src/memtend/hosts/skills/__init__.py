"""The SKILL.md format, which the agents share, and our block that makes a skill runnable."""
