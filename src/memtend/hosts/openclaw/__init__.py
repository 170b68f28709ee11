"""OpenClaw's paths and formats."""
