# An invented profile for `memtend demo`.
memory:
  memory_char_limit: 1500
  user_char_limit: 400
