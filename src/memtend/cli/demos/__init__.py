"""The stories that `memtend demo` plays. Each `play` gives the command to start with."""
