"""The agents whose files we keep: the only code that knows their paths and formats."""
