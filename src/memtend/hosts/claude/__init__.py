"""Claude Code's paths and formats."""
