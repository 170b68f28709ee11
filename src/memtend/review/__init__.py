"""The one history: log, recall and undo."""
