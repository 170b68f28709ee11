"""Find rot in an entry. Each rule gives a cut that it can prove safe, or else a question."""
