# An invented profile for `memtend demo`.
memory:
  memory_char_limit: 1400
  user_char_limit: 400
