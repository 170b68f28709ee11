"""One module for each protocol, so that a model imports only its own client library."""
