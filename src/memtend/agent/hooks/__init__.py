"""The gate for agents that call a command before each tool: Claude Code and Codex.

`answer`, and what it imports at its top, runs on every edit. It uses the standard library alone.
"""
