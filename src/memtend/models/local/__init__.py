"""Small models that run on this machine. Only `shelf` imports without the `meaning` extra."""
