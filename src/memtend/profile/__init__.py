"""A Hermes profile: the only code that knows its files, and the one writer."""
