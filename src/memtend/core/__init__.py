"""Errors, the clock, limits, atomic files and locks."""
