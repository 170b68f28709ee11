"""The stories that `memtend demo` plays. Each gives the command to start with."""
