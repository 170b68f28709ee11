"""A memhtml corpus: its records, its git repository, and the operations that change it."""
