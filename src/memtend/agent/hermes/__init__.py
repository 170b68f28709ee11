"""memtend inside Hermes: the plugin, its installer, and our side of what it asks."""
