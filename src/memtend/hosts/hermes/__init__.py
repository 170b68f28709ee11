"""A Hermes profile: its files, formats and locks."""
