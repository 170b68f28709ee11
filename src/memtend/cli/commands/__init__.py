"""The commands, a module for each group. Only the module of the one that runs is imported."""
