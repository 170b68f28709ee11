"""The one queue and the one history: review, status, log, recall and undo."""
