"""Propose repairs, merges, slimmings and retirements of skills, and land those approved."""
