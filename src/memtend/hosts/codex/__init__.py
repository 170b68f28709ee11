"""Codex's paths and formats."""
