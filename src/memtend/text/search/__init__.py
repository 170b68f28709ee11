"""Word splitting and ranked search."""
