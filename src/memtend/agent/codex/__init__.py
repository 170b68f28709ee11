"""Codex's side of the gate: reading its calls, and putting the hook in."""
