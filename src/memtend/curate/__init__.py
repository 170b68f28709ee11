"""Clean up a corpus on a branch, and land the branch behind a gate."""
