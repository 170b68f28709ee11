"""Audit memory, propose a trim, and apply what the owner approves."""
