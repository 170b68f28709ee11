"""The rules that find rot in an entry. Each gives a cut that it can prove safe, or a question."""
