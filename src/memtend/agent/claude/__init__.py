"""Put memtend inside Claude Code."""
