"""Small models that run on this machine. All but `installed` needs the `meaning` extra."""
